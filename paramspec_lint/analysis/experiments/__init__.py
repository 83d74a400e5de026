"""Experiments: apply a decorator to an opaque function, then call the result."""
