"""The two facts about one wrapper: its parameters and its result."""
