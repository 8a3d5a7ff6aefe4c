"""Checking each box's species against its plants."""
