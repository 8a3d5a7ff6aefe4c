"""Frozen versions: naming, freezing, copying out and verifying them."""
