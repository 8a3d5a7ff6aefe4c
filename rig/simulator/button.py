"""The remote shutter button. It takes only the two sequences that libgphoto2 uses or documents."""

from enum import IntFlag


class Travel(IntFlag):
    """Half and then full, or both at once from rest."""

    HALF = 1
    FULL = 2
    BOTH = 3


class Button:
    def __init__(self) -> None:
        self.held = Travel(0)

    def can_press(self, stage: int) -> bool:
        return (self.held, stage) in (
            (0, Travel.HALF),
            (Travel.HALF, Travel.FULL),
            (0, Travel.BOTH),
        )

    def press(self, stage: int) -> None:
        self.held |= stage

    def release(self, stage: int) -> None:
        self.held &= ~Travel(stage & Travel.BOTH)
