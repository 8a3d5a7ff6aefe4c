"""What differs between camera bodies, and cannot be read from them."""

from dataclasses import dataclass

from rig.devices.camera.types import Widgets


@dataclass(frozen=True)
class Profile:
    names: tuple[str, ...]  # in each market, as libgphoto2 spells them
    qualities: tuple[str, ...]  # a large fine JPEG, without and with a RAW file
    tone_priority: str  # this and the next: where its custom functions have that setting
    exposure_steps: str


EOS_600D = Profile(
    names=("Canon EOS 600D", "Canon EOS REBEL T3i", "Canon EOS Kiss X5"),
    qualities=("L", "RAW + L"),
    tone_priority="C.Fn 6",
    exposure_steps="C.Fn 1",
)
PROFILES = (EOS_600D,)


def profile_of(panel: Widgets) -> Profile:
    """A body that is not known is driven as a 600D."""
    return next((each for each in PROFILES if panel.value("cameramodel") in each.names), EOS_600D)
