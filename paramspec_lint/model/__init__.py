"""Types, effects, findings and options: frozen data that imports no other layer."""
