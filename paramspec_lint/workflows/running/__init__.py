"""Processing many files: workers and the cache."""
