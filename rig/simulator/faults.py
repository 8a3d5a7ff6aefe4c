"""What can be made to go wrong with the simulated body. A fault lasts until it is switched off."""

from enum import StrEnum
from typing import Self


class BodyFault(StrEnum):
    description: str

    def __new__(cls, value: str, description: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.description = description
        return member

    NO_FOCUS = "no_focus", "Autofocus finds nothing"
    SLOW_FOCUS = "slow_focus", "Autofocus hunts for eight seconds"
    FLASH_CHARGING = "flash_charging", "The flash charges for four seconds after each shot"
    BACK_BUTTON_FOCUS = "back_button_focus", "The menu takes autofocus off the shutter button"
    MIRROR_LOCKUP = "mirror_lockup", "Mirror lockup is on"
    ONLY_TWO_STAGES = "only_two_stages", "The shutter needs a half press before the full one"
    BUSY = "busy", "The camera answers that it is busy"
    DIAL_TURNED = "dial_turned", "The mode dial is turned to Auto"
    SETTING_IGNORED = "setting_ignored", "The aperture slips, and the camera ignores new settings"
    HALF_STOPS = "half_stops", "The menu is set to half-stop steps"
    HIGHLIGHT_PRIORITY = "highlight_priority", "Highlight tone priority takes away ISO 100"
    LENS_ON_MF = "lens_on_mf", "The lens switch is on MF"
    FLASH_DOWN = "flash_down", "The flash is stuck down"
    RAW_AND_JPEG = "raw_and_jpeg", "Each shot gives a RAW file and a JPEG"
    NO_FILE = "no_file", "The shutter clicks, and no photo comes"
    LATE_FILE = "late_file", "The photo comes after the station has given up"
    HANG = "hang", "The camera stops answering"
    CABLE_PULLED = "cable_pulled", "The cable comes out during the next transfer"
    BATTERY_LOW = "battery_low", "The battery is low"
    BATTERY_FLAT = "battery_flat", "The battery is flat"
    CARD_NEARLY_FULL = "card_nearly_full", "The card is nearly full"
    CARD_FULL = "card_full", "The card is full"
    CARD_LOCKED = "card_locked", "The card's write-protect tab is down"
    CARD_MISSING = "card_missing", "There is no card"
    SWITCHED_OFF = "switched_off", "The camera is switched off"
