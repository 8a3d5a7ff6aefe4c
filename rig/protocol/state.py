"""The states of photos and boxes. Light enough for `rig --help` to import."""

from enum import StrEnum


class State(StrEnum):
    """Of a photo."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNFILED = "unfiled"
    SUPERSEDED = "superseded"
    EXCLUDED = "excluded"


GOOD_STATES = (State.ACCEPTED, State.SUPERSEDED)  # fit to count, whether or not it is the one


class Stage(StrEnum):
    """Of a box."""

    PLANNED = "planned"
    SOWN = "sown"
    EMERGED = "emerged"
    IMAGING = "imaging"
    FINISHED = "finished"
    COVERED = "covered"
    NOT_GERMINATED = "not_germinated"
    LOST = "lost"


class Step(StrEnum):
    """What a person can record of a box."""

    SOWN = "sown"
    EMERGED = "emerged"
    STARTED = "started"
    FINISHED = "finished"
    COVERED = "covered"
    NOT_GERMINATED = "not_germinated"
    LOST = "lost"
    RESUMED = "resumed"  # takes an ending back
