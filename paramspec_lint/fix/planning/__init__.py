"""From the type that a site should have to its annotations and casts, still unspelled."""
