"""Capture station and dataset export for seedling photography."""

__version__ = "0.3.0"
