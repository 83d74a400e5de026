"""What a decorator returns, in terms of the function that it is given."""
