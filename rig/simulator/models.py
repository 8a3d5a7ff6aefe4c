"""The bodies that the simulator can play. The driver has its own table, and never sees this one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BodyModel:
    name: str
    size_px: tuple[int, int]
    lens: str
    raw_suffix: str
    mirrorless: bool
    flash_rises: bool  # on command; the others acknowledge it, and wait for a hand
    custom_functions: tuple[int, ...]  # Canon's codes, in the menu's order


EOS_600D = BodyModel(
    "Canon EOS 600D",
    (5184, 3456),
    "EF50mm f/1.8 II",
    "CR2",
    mirrorless=False,
    flash_rises=True,
    custom_functions=(0x101, 0x103, 0x10F, 0x201, 0x202, 0x203, 0x50E, 0x60F, 0x701, 0x704),
)
EOS_2000D = BodyModel(
    "Canon EOS 2000D",
    (6000, 4000),
    "EF50mm f/1.8 STM",
    "CR2",
    mirrorless=False,
    flash_rises=False,
    custom_functions=(0x101, 0x103, 0x10F, 0x201, 0x202, 0x203, 0x50E, 0x701, 0x704),
)
EOS_R50 = BodyModel(
    "Canon EOS R50",
    (6000, 4000),
    "RF50mm F1.8 STM",
    "CR3",
    mirrorless=True,
    flash_rises=False,
    custom_functions=(),
)
MODELS = {model.name.split()[-1]: model for model in (EOS_600D, EOS_2000D, EOS_R50)}
