"""A project on disk: its settings, its files, and writing to them."""
