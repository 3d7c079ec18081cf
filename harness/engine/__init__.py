"""Running methods: the registry, the plan, splits, jobs, executors, the cache, saved models and the contract."""
