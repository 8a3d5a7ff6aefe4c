"""The columns of a release, defined once for its tables, its data package and its datasheet."""

from datetime import date, datetime
from typing import Any, ClassVar

from pydantic import BaseModel, Field


def column(description: str) -> Any:
    return Field(description=description)


class ReleaseRow(BaseModel):
    table: ClassVar[str]
    key: ClassVar[str | None] = None
    refers_to: ClassVar[dict[str, str]] = {}  # a column, and the table whose key it holds


class SpeciesRow(ReleaseRow):
    """Each species in the plan."""

    table, key = "species", "species"

    species: str = column("English name.")
    latin: str = column("Latin name.")
    danish: str = column("Danish name.")
    eppo: str = column("EPPO code.")
    folder: str = column("Its folder in the parts that hold crops.")
    boxes: int = column("Its boxes in the plan.")
    images: int = column("Tray photos.")
    plants: int = column("Distinct plants with a crop.")
    crops: int = column("Single-plant crops.")


class BoxRow(ReleaseRow):
    """Each box."""

    table, key = "boxes", "box"
    refers_to: ClassVar = {"species": "species"}

    box: int = column("The number on its label.")
    species: str = column("Its species in the plan.")
    sown: date | None = column("The day it was sown.")
    emerged: date | None = column("The day its first plants came up.")
    ended: date | None = column("The day it was taken out, if that was recorded.")
    state: str = column("How it ended, or else where it stood on the day of the last photo.")
    images: int = column("Tray photos.")
    gaps: str = column("Each run of days with no photo though one was due, as first/last.")


class SessionRow(ReleaseRow):
    """Each day at the rig."""

    table, key = "sessions", "session"

    session: date = column("The local day.")
    images: int = column("Tray photos.")
    operators: str = column("Who took them; empty unless asked for.")
    remark: str = column("Why boxes were left out that day; empty unless asked for.")


class ProtocolRow(ReleaseRow):
    """What the study's settings asked for. What each photo records is in images.csv."""

    table, key = "protocols", "protocol"

    protocol: int = column("Its number.")
    exposure: str = column("ISO, shutter, aperture and flash; empty if they were not checked.")
    focus: str = column("As set on a camera that the station works.")
    white_balance: str = column("Likewise.")
    picture_style: str = column("Likewise.")
    delay_s: float = column("From trigger to shot, on a camera that the station works.")
    distance_mm: float = column("From sensor to soil, from which a nominal scale follows.")
    box_length_mm: float | None = column("From which a rim scale follows; empty with no rim.")
    box_width_mm: float | None = column("Likewise.")
    plants_per_box: int = column("Plants to sow in each box.")
    min_gap_days: int = column("The shortest time between a box's photos.")
    max_gap_days: int = column("The longest.")
    series_days: int = column("For how long a box is to be photographed.")


class ImageRow(ReleaseRow):
    """Each tray photo."""

    table, key = "images", "image_id"
    refers_to: ClassVar = {
        "box": "boxes",
        "species": "species",
        "session": "sessions",
        "protocol": "protocols",
    }

    image_id: int = column("The photo's id in the study.")
    file: str = column("Its path below Fullimages/.")
    box: int = column("The box that it shows.")
    species: str = column("That box's species.")
    session: date = column("The local day.")
    taken_at: datetime = column("When it was taken, in UTC.")
    age_days: int = column("Days since the event in age_from.")
    age_from: str = column("emergence, or where that was not recorded, sowing or first_photo.")
    iso: int | None = column("Sensitivity, from EXIF.")
    exposure_s: float | None = column("Exposure time, from EXIF.")
    f_number: float | None = column("Aperture, from EXIF.")
    focal_length_mm: float | None = column("From EXIF.")
    flash_fired: bool | None = column("From EXIF.")
    camera: str | None = column("From EXIF.")
    lens: str | None = column("From EXIF.")
    width_px: int | None = column("Of the stored pixels, which no reader turns.")
    height_px: int | None = column("Of the stored pixels.")
    px_per_mm: float | None = column("Scale at the soil.")
    scale_source: str | None = column(
        "calibrated by a target, rim from the box's size, or nominal."
    )
    filed_by: str | None = column("coded_label, bare_label, scanner, listed (at import) or person.")
    overridden: bool = column("A person accepted it although it failed a check.")
    problems: str = column("Codes of its warnings and overridden checks, space-separated.")
    not_checked: str | None = column(
        "Checks that were not made, space-separated: delay (another program or a person released "
        "the shutter), exposure, label, framing, sharpness, brightness, colour."
    )
    protocol: int = column("The study's settings when it came in, which it need not match.")
    sha256: str = column("Hash of the camera's original, before any of its tags were changed.")


class PlantRow(ReleaseRow):
    """Each crop: one plant on one day."""

    table, key = "plants", "file"
    refers_to: ClassVar = {"image_id": "images", "box": "boxes", "species": "species"}

    file: str = column("Its path below each part that holds crops.")
    crop: str = column("The crop's identity, kept in later versions even if it is relabelled.")
    species: str = column("The species of its box.")
    box: int = column("Its box.")
    plant: str = column("The plant's identity, the same on every day.")
    identity_sure: bool = column("False where the plant's identity or mask is only the best guess.")
    image_id: int = column("The tray photo that it was cut from.")
    tray: str = column("That photo's path below Fullimages/.")
    session: date = column("The local day.")
    age_days: int = column("As the tray photo's.")
    x_px: int = column("Left edge of the crop in the tray photo.")
    y_px: int = column("Top edge of the crop in the tray photo.")
    side_px: int = column("Width and height of the crop.")
    mask_origin: str = column("machine; confirmed or edited by a person; or imported from a file.")
    area_px: int = column("Pixels in the plant's mask.")
    area_mm2: float = column("That area at the soil's scale.")
    lab_l: float = column(
        "Mean CIE L*, 0-100, of the white-balanced photo read as sRGB (D65), within the plant's "
        "mask less about 0.3 mm of its edge. It changes with the exposure."
    )
    lab_a: float = column("Mean CIE a* of those pixels: below 0 is green, and above 0 red.")
    lab_b: float = column("Mean CIE b* of those pixels: below 0 is blue, and above 0 yellow.")
    hue_deg: float = column("The angle of the mean a* and b*, in degrees: 90 is yellow, 180 green.")
    green_share: float = column(
        "The share, 0-1, with a hue of 100-250°, among those pixels with a chroma of at least 5. "
        "Where L* is over 55, it begins at 107°."
    )
    yellow_share: float = column("Likewise, 0-1, with a hue from 80° to where green begins.")
    red_share: float = column("Likewise, 0-1, red or purple: from 250° through 0° to 45°.")
    brown_share: float = column("Likewise, 0-1, with a hue of 45-80°.")
    px_per_mm: float = column("As the tray photo's.")
    scale_source: str = column("As the tray photo's.")
    painted: bool = column("It reaches beyond the soil, where all but the plants is painted grey.")
    shows_label: bool = column("It may still show a label, which gives the species away.")
    touching: bool = column("It probably holds or touches another plant.")
    border_share: float = column("The share of its outline that lies against another plant.")
    leaves_frame: bool = column("The tray photo's edge cuts the plant.")
    fold: int = column("0-9: shuffled and stratified, as in the paper.")
    plant_fold: int = column("0-9: no plant is in two of these folds.")
    box_fold: int = column("0-3: no box is in two of these folds.")


class GrowthRow(ReleaseRow):
    """Each box at every age at which any box of its species was photographed."""

    table = "growth"
    refers_to: ClassVar = {"box": "boxes", "species": "species"}

    box: int = column("The box, which is the replicate.")
    species: str = column("Its species.")
    age_days: int = column("Days since the event in age_from.")
    age_from: str = column("emergence, or where that was not recorded, first_green.")
    photographed: bool = column(
        "At this very age. Otherwise it is read between two of its photos, at most 14 days apart: "
        "along a monotone cubic curve (PCHIP), for area and cover through their logs."
    )
    area_mm2: float = column("The area of all its plants, with a crop or not, over their number.")
    green_cover: float = column("The share of the soil under plants, 0-1.")
    green_share: float = column("That of its plants, weighted by their areas, 0-1.")


class UncroppedRow(ReleaseRow):
    """What was found in a tray photo and has no crop."""

    table = "uncropped"
    refers_to: ClassVar = {"image_id": "images", "species": "species"}

    image_id: int = column("The tray photo.")
    species: str = column("The species of its box.")
    age_days: int = column("As the tray photo's.")
    reason: str = column(
        "grown_together; distrusted (a person found the photo's masks wrong); or marked by a "
        "person as stray_weed or false_find."
    )
    plants: int = column("How many. An outline that holds several counts for each.")


class CorrectionRow(ReleaseRow):
    """Each exclusion, override and other correction that stands."""

    table, key = "corrections", "entry"

    entry: int = column("Its number in the study's history.")
    day: date = column("When it was made.")
    what: str = column("What was done.")
    why: str = column("The reason given.")
    who: str = column("By whom; empty unless asked for.")


class ChangeRow(ReleaseRow):
    """Each difference from the version before."""

    table = "changes"

    change: str = column("What kind of change.")
    subject: str = column("The box, image or crop.")
    before: str = column("As it was.")
    after: str = column("As it is.")


class NoteRow(ReleaseRow):
    """Each note and plant count; only where asked for."""

    table = "notes"

    day: date = column("The day that it is about.")
    box: int | None = column("The box that it is about.")
    capture: int | None = column("The photo that it is about.")
    text: str = column("The note.")
    plant_count: int | None = column("Plants counted by a person.")
    who: str = column("Who wrote it.")
