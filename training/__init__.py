"""Trains the network that finds plants. docs/model.md has the recipe; users never need this."""
