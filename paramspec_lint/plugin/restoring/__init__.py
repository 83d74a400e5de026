"""The `restore-types` setting: give a decorated function the type that its wrappers prove."""
