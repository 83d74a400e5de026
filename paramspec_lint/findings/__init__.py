"""What is reported, and the formats it is reported in."""
