"""Finding and reading the labels."""
