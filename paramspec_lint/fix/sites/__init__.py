"""Find the sites of a module, whatever their kind, and say what is wrong with each."""
