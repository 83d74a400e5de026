"""Rank decorators by the functions whose types they erase."""
