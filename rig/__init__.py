"""Capture station and dataset export for seedling photography. Start with `rig.open(path)`."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from rig.api import *  # noqa: F403
else:

    def __getattr__(name):
        """On first use, since every child process imports this package and needs none of it."""
        if name.startswith("_") or name not in __dir__():
            raise AttributeError(f"module 'rig' has no attribute {name!r}")
        return getattr(import_module("rig.api"), name)

    def __dir__():
        return import_module("rig.api").__all__
