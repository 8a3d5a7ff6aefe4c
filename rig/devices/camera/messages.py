"""What the technician is told when the link or a press fails."""

from rig.base.text import count
from rig.protocol.problems import Problem, stops, warns
from rig.protocol.profiles import MenuItem, Profile

MISSING = stops(
    "camera_missing",
    "No camera found. Switch it on, or wake it with a half press. Check its USB cable and power.",
)
CLAIMED = stops(
    "camera_claimed",
    "Another program holds the camera, usually the desktop's gvfs. Run `gio mount -s gphoto2`, "
    "and close other camera programs. The rig's udev rule keeps gvfs away for good.",
)
FORBIDDEN = stops(
    "camera_forbidden",
    "This user may not open the camera. Install the rig's udev rule, add the user to the group "
    "plugdev, and log in again. Then unplug the camera and plug it in.",
)
SEVERAL = stops("several_cameras", "More than one Canon camera is plugged in. Unplug the others.")
HUNG = stops(
    "camera_hung", "The camera stopped answering. Wait while the station reconnects to it."
)
POWER_CYCLE = stops(
    "camera_power_cycle",
    "The camera keeps hanging. Switch it off, unplug its power for ten seconds, and switch it on.",
)
CRASHED = stops(
    "camera_driver_crashed", "The camera driver crashed. Wait while it restarts, then press again."
)
NO_SCRATCH = stops(
    "camera_no_scratch", "The camera driver cannot write a temporary file. Free some disk space."
)
BUSY = stops(
    "camera_busy",
    "The camera said it was busy. Close its menu, let the flash charge, and try again. "
    "If it stays busy, switch it off and on.",
)
NO_FOCUS = stops(
    "no_focus",
    "The camera could not focus, or its flash is still charging. Centre the box, check the light "
    "and the lens cap, and press again. If it repeats, check that mirror lockup is off.",
)
NO_FILE = stops(
    "no_file",
    "The camera gave no photo. Press again. If it repeats, check the card, "
    "and that mirror lockup and HEIF (HDR PQ) are off in the camera's menu.",
)
TWO_SHOTS = stops(
    "two_shots",
    "The camera took more than one photo for this press. All are kept. "
    "Leave its own button alone, and press again.",
)
LINK_LOST = stops(
    "camera_lost", "The link to the camera broke. Check its USB cable, power and switch."
)
# Only a press finds these, so a check that passes does not show that they are over.
FOUND_BY_PRESSING = frozenset({BUSY, NO_FOCUS, NO_FILE, TWO_SHOTS})


def back_button_focus(profile: Profile) -> Problem:
    return warns(
        "back_button_focus",
        "The last photo shows that the shutter button does not focus. In the camera's custom "
        f"functions, set {profile.in_menu(MenuItem.SHUTTER_BUTTON)} to 0.",
    )


def left_on_card(photos: int) -> Problem:
    return warns(
        "photos_on_card",
        f"The camera's card holds {count(photos, 'new photo')} that the station "
        "has not taken in. Import the card with a card reader.",
    )
