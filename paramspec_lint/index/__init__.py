"""What the whole project defines and how it is used, from a small summary of each module."""
