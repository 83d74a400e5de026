"""What the interpreter knows of the standard library. `table.py` lists it all."""
