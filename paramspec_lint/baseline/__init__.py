"""The record of decorated functions, and the rules that compare the present with it."""
