"""What each command does, from files in to results out. Nothing here prints or exits."""
