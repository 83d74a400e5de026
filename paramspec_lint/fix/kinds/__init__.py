"""One module for each way to be a decorator: how to detect it, plan it and describe it."""
