"""An abstract interpreter. What has no rule is unknown, and lets its operands escape."""
