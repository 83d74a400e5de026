"""The ways to reach a wrapper, and the type that each decorator should have."""
