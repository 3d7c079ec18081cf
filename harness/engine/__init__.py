"""Running methods: the registry, splits, jobs, workers, the cache and saved models."""
