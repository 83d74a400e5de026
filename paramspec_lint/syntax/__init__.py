"""From bytes to a syntax tree, and positions in it."""
