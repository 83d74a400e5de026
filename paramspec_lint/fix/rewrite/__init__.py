"""From sites to signatures, edits and a checked result."""
