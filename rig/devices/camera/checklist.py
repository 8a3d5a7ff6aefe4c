"""Compares the camera's state with the protocol: what to write, and what a person must change."""

import re
from dataclasses import dataclass

from rig.devices.camera.types import Widgets
from rig.protocol.exposure_checks import other_camera
from rig.protocol.problems import Problem, stops, warns
from rig.protocol.profiles import MenuItem, Profile, profile_of, same_model
from rig.protocol.settings import CameraSettings

NEEDED_WIDGETS = ("autoexposuremode", "eosremoterelease", "focusmode", "imageformat")
LOW_BATTERY_PERCENT = 25
FEW_SHOTS = 100


@dataclass(frozen=True)
class WantedSetting:
    """One setting that the driver writes."""

    widget: str
    title: str
    accepted: tuple[str, ...]  # the first that the camera offers is written

    def is_met(self, panel: Widgets) -> bool:
        return panel.value(self.widget) in self.accepted

    def value_to_write(self, panel: Widgets) -> str | None:
        """None if it is not on offer; the library would send it all the same."""
        if self.is_met(panel):
            return panel.value(self.widget)
        offered = panel.widgets[self.widget].choices if self.widget in panel.widgets else ()
        return next((value for value in self.accepted if value in offered), None)


WHERE_PRESENT = (
    WantedSetting("colorspace", "the colour space sRGB", ("sRGB",)),
    WantedSetting("aeb", "bracketing off", ("off",)),
    WantedSetting("continuousaf", "continuous autofocus off", ("Off",)),
)


def targets(wanted: CameraSettings, panel: Widgets) -> list[WantedSetting]:
    """Nothing is written unless the dial is on M: elsewhere the camera refuses or ignores it."""
    if panel.value("autoexposuremode") != "Manual":
        return []
    listed = [
        WantedSetting("iso", f"ISO {wanted.iso}", (str(wanted.iso),)),
        WantedSetting("shutterspeed", f"{wanted.shutter} s", (wanted.shutter,)),
        WantedSetting("aperture", f"f/{wanted.aperture:g}", (f"{wanted.aperture:g}",)),
        WantedSetting("imageformat", "large fine JPEG quality", _qualities(panel)),
        WantedSetting("drivemode", "single shooting", ("Single",)),
        WantedSetting(
            "whitebalance", f"white balance {wanted.white_balance}", (wanted.white_balance,)
        ),
        WantedSetting(
            "picturestyle", f"picture style {wanted.picture_style}", (wanted.picture_style,)
        ),
    ]
    listed += [each for each in WHERE_PRESENT if each.widget in panel.widgets]
    if _profile(panel).mirrorless and "aspectratio" in panel.widgets:  # others crop only live view
        listed.append(WantedSetting("aspectratio", "the aspect ratio 3:2", ("3:2",)))
    if wanted.focus == "auto" and panel.value("focusmode") != "Manual":
        listed.append(WantedSetting("focusmode", "One Shot autofocus", ("One Shot",)))
    return listed


def _qualities(panel: Widgets) -> tuple[str, ...]:
    """A large fine JPEG. Whoever has chosen a RAW file too keeps it."""
    first = panel.value("imageformat").partition(" + ")[0]
    return (f"{first} + L", "RAW + L", "L") if "RAW" in first else ("L", "RAW + L")


def _profile(panel: Widgets) -> Profile:
    return profile_of(panel.value("cameramodel"))


def in_live_view(panel: Widgets) -> bool:
    """With its mirror up, a body may shoot without focusing."""
    watching = re.search("TFT|PC|MOBILE", panel.value("output"))
    return bool(watching) and not _profile(panel).mirrorless


def unsupported(panel: Widgets) -> Problem | None:
    if not all(name in panel.widgets for name in NEEDED_WIDGETS):
        model = panel.value("cameramodel") or "This device"
        message = f"{model} lacks the settings that the station needs. Plug in a Canon EOS."
        return stops("camera_unsupported", message)
    if "Press Half AF" not in panel.widgets["eosremoterelease"].choices:
        # Older ones spell the presses and image formats differently.
        message = (
            "The camera library is older than libgphoto2 2.5.34. Install seedling-rig again "
            "on a 64-bit system, where it brings its own."
        )
        return stops("camera_library_old", message)
    return None


def files_per_shot(panel: Widgets) -> int:
    return 2 if " + " in panel.value("imageformat") else 1


def battery(panel: Widgets) -> str:
    return min(panel.batteries, key=_percent, default="")


def problems(wanted: CameraSettings, panel: Widgets) -> list[Problem]:
    """Everything that is wrong once the driver has written what it can, each said once."""
    unmet = [target for target in targets(wanted, panel) if not target.is_met(panel)]
    refused = [target for target in unmet if target.value_to_write(panel) is not None]
    found = [
        _dial(panel),
        _lens_switch(wanted, panel),
        *(_not_offered(target, panel) for target in unmet if target not in refused),
        _refused(refused),
        _live_view(panel),
        _card(panel),
        _room_on_card(panel),
        _battery(panel),
        _model(wanted, panel),
    ]
    return list(dict.fromkeys(problem for problem in found if problem))


def _dial(panel: Widgets) -> Problem | None:
    if panel.value("autoexposuremode") == "Manual":
        return None
    message = "Turn the camera's mode dial to M. Only then can its exposure settings be checked."
    return stops("dial_not_on_m", message)


def _lens_switch(wanted: CameraSettings, panel: Widgets) -> Problem | None:
    on_mf = panel.value("focusmode") == "Manual"
    menu = " If it has none, set Focus mode in the camera's menu." * _profile(panel).mirrorless
    if on_mf and wanted.focus == "auto":
        return stops("lens_on_mf", f"Slide the switch on the lens from MF to AF.{menu}")
    if not on_mf and wanted.focus == "manual":
        return stops("lens_on_af", f"Slide the switch on the lens from AF to MF, and focus.{menu}")
    return None


def _live_view(panel: Widgets) -> Problem | None:
    if panel.value("autoexposuremode") != "Manual" or not in_live_view(panel):
        return None
    return stops("live_view", "The camera is in live view. Press its live view button to end that.")


def _refused(refused: list[WantedSetting]) -> Problem | None:
    if not refused:
        return None
    titles = ", ".join(target.title for target in refused)
    message = f"The camera would not take {titles}. Close its menu, or switch it off and on."
    return stops("setting_refused", message)


def _not_offered(target: WantedSetting, panel: Widgets) -> Problem:
    if target.widget == "iso" and target.accepted == ("100",):
        message = (
            "The camera does not offer ISO 100. In its menu, "
            f"set {_profile(panel).in_menu(MenuItem.TONE_PRIORITY)} to Disable."
        )
        return stops("highlight_priority", message)
    if target.widget == "aperture" and not _within_lens(float(target.accepted[0]), panel):
        message = f"The lens does not offer {target.title}. Check that the right lens is fully on."
        return stops("aperture_out_of_range", message)
    if target.widget in ("aperture", "shutterspeed"):
        speeds = panel.widgets.get("shutterspeed")
        step = "1/3" if speeds and "1/45" in speeds.choices else "1/2"
        message = (
            "The camera's exposure steps skip the study's values. In its menu, under Custom "
            f"Functions, set {_profile(panel).in_menu(MenuItem.EXPOSURE_STEPS)} to {step}-stop."
        )
        return stops("exposure_steps", message)
    message = f"The camera does not offer {target.title}. Clear all camera settings in its menu."
    return stops("setting_not_offered", message)


def _within_lens(f_number: float, panel: Widgets) -> bool:
    choices = panel.widgets["aperture"].choices if "aperture" in panel.widgets else ()
    offered = [float(text) for text in choices if re.fullmatch(r"\d+(\.\d+)?", text)]
    return bool(offered) and min(offered) <= f_number <= max(offered)


def _card(panel: Widgets) -> Problem | None:
    if not panel.has_card:
        return stops("card_missing", "Put a memory card in the camera, and close its cover.")
    if panel.card_locked:
        return stops("card_locked", "The camera's card is locked. Slide the tab on its edge up.")
    return None


def _room_on_card(panel: Widgets) -> Problem | None:
    shots = panel.value("availableshots") if panel.has_card else ""
    if shots == "0":
        return stops("card_full", "The camera's card is full. Put in an empty one.")
    if shots.isdecimal() and int(shots) < FEW_SHOTS:
        message = f"The camera's card has room for under {FEW_SHOTS} photos. Change it soon."
        return warns("card_nearly_full", message)
    return None


def _battery(panel: Widgets) -> Problem | None:
    percent = _percent(battery(panel))
    remedy = "Change it, or use the mains adapter."
    if percent == 0:
        return stops("battery_flat", f"The camera's battery is flat. {remedy}")
    if percent <= LOW_BATTERY_PERCENT:
        return warns("battery_low", f"The camera's battery is low. {remedy}")
    return None


def _percent(level: str) -> int:
    if match := re.fullmatch(r"(\d+)%", level):
        return int(match[1])
    return 1 if level == "Low" else 100


def _model(wanted: CameraSettings, panel: Widgets) -> Problem | None:
    model = panel.value("cameramodel")
    if same_model(model, wanted.model):
        return None
    return warns("camera_model", other_camera(model, wanted.model))
