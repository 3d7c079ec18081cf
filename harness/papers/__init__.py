"""`harness reproduce`: each paper's experiments, as short recipes on the public API."""
