"""Expected failures. Each message names the cause and the remedy, and needs no traceback."""

OWN_ERROR = "The console met an error of its own. Report it with the log."


class RigError(Exception):
    """Something needs attention before the work can go on (exit code 1)."""


class BadInput(RigError):
    """What the user typed or supplied cannot be used; nothing was changed (exit code 2)."""


class NotFound(BadInput):
    """The box, capture or entry that was named does not exist."""
