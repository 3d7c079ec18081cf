"""From histories to what a learner takes, and the adapters that make a learner a model."""
