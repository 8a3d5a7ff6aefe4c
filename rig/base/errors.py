"""Expected failures. Each message names the cause and the remedy, and needs no traceback."""

OWN_ERROR = "The console met an error of its own. Report it with the log."


class RigError(Exception):
    """Something needs attention before the work can go on (exit code 1)."""


class BadInput(RigError):
    """What the user typed or supplied cannot be used; nothing was changed (exit code 2)."""


class PlanInDoubt(BadInput):
    """A plan raises these questions, and nobody has said that it is meant as it is."""

    def __str__(self) -> str:
        return f"{self.args[0]}\nNothing was changed. Mend the file, or confirm that it is meant."


class NotFound(BadInput):
    """The box, capture or entry that was named does not exist."""


def in_words(error: RigError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return str(error)
