"""The record of decorated functions: its file, and how entries follow renames."""
