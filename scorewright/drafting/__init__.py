"""A first project file, guessed from a table for the user to review."""
