"""Keep the fixes that add no error, or mark the errors that they reveal."""
