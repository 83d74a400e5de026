"""What any Python code means: names, paths and types. Nothing here is about wrappers."""
