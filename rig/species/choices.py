"""The named options of identification. Light to import, so that commands can list them."""

from enum import StrEnum


class Folds(StrEnum):
    SHUFFLED = "shuffled"
    PLANT = "plant"
    BOX = "box"


class Classifier(StrEnum):
    LINEAR = "linear"
    RETRIEVAL = "retrieval"


class Fusion(StrEnum):
    CLASS_AWARE = "class-aware"
    MIN_RANK = "min-rank"
    MIXED = "mixed"


class View(StrEnum):
    """What a picture shows: a rig crop, or one of LifeCLEF's views."""

    CROP = "crop"
    ENTIRE = "entire"
    BRANCH = "branch"
    LEAF = "leaf"
    FRUIT = "fruit"
    FLOWER = "flower"
    STEM = "stem"
    LEAF_SCAN = "leafscan"
