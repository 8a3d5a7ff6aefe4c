"""Holds a datasheet to the files beside it. It knows nothing of the study."""

import json
import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from fractions import Fraction
from html import unescape
from itertools import pairwise

import pytest

from rig import __version__
from rig.base.text import spans
from tests.release.reading import rows

FACTS = {
    "Camera": "camera",
    "Lens": "lens",
    "Focal length, mm": "focal_length_mm",
    "ISO": "iso",
    "Exposure time, s": "exposure_s",
    "Aperture, f/": "f_number",
}
SCALES = {"by a target": "calibrated", "from the box's size": "rim", "nominal": "nominal"}
AGES = {"emergence": "emergence", "sowing": "sowing", "the box's first photo": "first_photo"}
REASONS = {
    "told apart": "grown_together",
    "masks wrong": "distrusted",
    "stray weeds": "stray_weed",
    "false finds": "false_find",
}
NO_CLAIM = r"Giselsson et al. 2017|SHA256SUMS|the F1 weighted|^Licence:|^(license|size_categories):"


def check_datasheet(release):
    """Also fails on any line with a figure that no check has read."""
    sheet = Sheet(release)
    for check in (header, contents, counts, records, crops, losses, folds, gaps, history, columns):
        check(sheet)
    unread = [line for line in sheet.unread if re.search(r"\d", line)]
    assert [line for line in unread if not re.search(NO_CLAIM, line)] == []


class Sheet:
    def __init__(self, release):
        self.release = release
        written = (release / "README.md").read_text(encoding="utf-8")
        self.text = unescape(re.sub(r"\\(.)", r"\1", written))
        self.unread = self.text.splitlines()
        self.images, self.boxes, self.plants = map(self.rows, ("images", "boxes", "plants"))

    def rows(self, table):
        return rows(self.release, table) if (self.release / f"tables/{table}.csv").exists() else []

    def take(self, pattern):
        found = [match for line in self.unread if (match := re.fullmatch(pattern, line))]
        self.unread = [line for line in self.unread if not re.fullmatch(pattern, line)]
        return [match.groups() for match in found]

    def table(self, after):
        """The rows of the first table after this text, without its headings."""
        if after not in self.text:
            return []
        lines = re.search(r"(?m)(^\|.*\n)+", self.text.partition(after)[2])[0].splitlines()
        for line in lines:
            self.unread.remove(line)
        return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines[2:]]


def header(sheet):
    package = json.loads((sheet.release / "datapackage.json").read_text())
    title, days = package["title"], sorted({image["session"] for image in sheet.images})
    assert sheet.take("# (.*)") == sheet.take('pretty_name: "(.*)"') == [(title,)]
    assert sheet.take(r'license: "(.*)"') == [
        (each["name"].lower(),) for each in package.get("licenses", [])
    ]
    assert sheet.take(r"Version (.*), released .*") == [(package.get("version"),)] * (
        "version" in package
    )
    assert ("**Draft.**" in sheet.text) == ("version" not in package)
    assert ("CITATION.cff" in sheet.text) <= (sheet.release / "CITATION.cff").exists()
    assert ("image-segmentation" in sheet.text) == bool(sheet.plants)
    assert sheet.take(r"Boxes of .* on (\d+) days? from (.*) to (.*)\.") == [
        (str(len(days)), days[0], days[-1])
    ]
    assert sheet.take(r"Made with seedling-rig (.*)\.") == [(__version__,)]
    for boxes, first, last in sheet.take(r"This is a part .*: boxes (.*), from (.*) until (.*)\."):
        assert boxes in ("all", spans(int(box["box"]) for box in sheet.boxes))
        assert first == "the start" or first <= days[0]
        assert last == "the end" or days[-1] <= last


def contents(sheet):
    listed = " ".join(paths for paths, _ in sheet.table("## Contents"))
    named = {path.partition("/")[0] for path in re.findall("`(.*?)`", listed)}
    beside = {"README.md", "contact-sheet.jpg", "CITATION.cff", "LICENSE"}
    assert named == {path.name for path in sheet.release.iterdir()} - beside


def counts(sheet):
    *species, total = sheet.table("## Counts")
    assert [row[0] for row in species] == list(dict.fromkeys(b["species"] for b in sheet.boxes))
    for name, _, *figures in [*species, total]:
        boxes, images, plants = (
            [row for row in table if name in (row["species"], "**All**")]
            for table in (sheet.boxes, sheet.images, sheet.plants)
        )
        with_photos, distinct = {i["box"] for i in images}, {p["plant"] for p in plants}
        assert figures == [
            str(len(each)) for each in (boxes, with_photos, images, distinct, plants)
        ]
    states = defaultdict(set)
    for box in sheet.boxes:
        states[box["species"]].add(box["state"])
    never = "; ".join(name for name, own in states.items() if own == {"not_germinated"})
    assert sheet.take(r"Species that never came up: (.*)\.") == [(never,)] * bool(never)
    for part in ("Nonsegmented", "Segmented", "FieldCamera"):
        assert len(list(sheet.release.glob(f"{part}/*/*.png"))) in (0, len(sheet.plants))


def records(sheet):
    said, images = dict(sheet.table("## What the photos record")), sheet.images
    for name, column in FACTS.items():
        agrees(said.pop(name), [image[column] for image in images])
    flashes = [{"true": "fired", "false": "off", "": ""}[image["flash_fired"]] for image in images]
    agrees(said.pop("Flash"), flashes)
    agrees(said.pop("Size, px"), [f"{i['width_px']} × {i['height_px']}" for i in images])
    for words, source in SCALES.items():
        scales = [i["px_per_mm"] for i in images if i["scale_source"] == source]
        agrees(said.pop(f"Scale {words}, px/mm", ""), scales)
    for words, event in AGES.items():
        ages = [i["age_days"] for i in images if i["age_from"] == event]
        agrees(said.pop(f"Days since {words}", ""), ages)
    unchecked = [check for image in images for check in image["not_checked"].split()]
    agrees(said.pop("What was not checked", ""), unchecked)
    if waits := [(b - a).days for days in photo_days(sheet).values() for a, b in pairwise(days)]:
        ends = said.pop("Days between a box's photos").split(" to ")
        assert (int(ends[0]), int(ends[-1])) == (min(waits), max(waits))
    assert said == {}
    nominal = any(image["scale_source"] == "nominal" for image in images)
    assert ("Nothing bears a nominal scale out" in sheet.text) == nominal


def agrees(said, values):
    """Each value or range has as many photos as it says, and between them they cover all."""
    parts = re.findall(r"(?:^|; )(.*?) \((\d+) photos?\)", said)
    assert sum(int(photos) for _, photos in parts) == len(values)
    for what, photos in parts:
        if re.fullmatch(r"[-\d./]+( to [-\d./]+)?", what):
            ends = [
                Fraction(a) / Fraction(b or 1)
                for a, _, b in (end.partition("/") for end in what.split(" to "))
            ]
            low, high = (pytest.approx(float(end), rel=0.003) for end in (ends[0], ends[-1]))
            numbers = [float(value) for value in values if value]
            inside = [n for n in numbers if ends[0] < n < ends[-1] or n in (low, high)]
            assert (len(inside), min(inside), max(inside)) == (int(photos), low, high)
        else:
            assert values.count("" if what == "not recorded" else what) == int(photos)


def crops(sheet):
    said = sheet.table("## Crops and masks")
    assert bool(said) == (sheet.release / "annotations").exists()
    for words, number, column in said:
        column = column.strip("`")
        wanted = {"mask_origin": words.split()[-1], "identity_sure": "false"}.get(column, "true")
        assert int(number) == sum(plant[column] == wanted for plant in sheet.plants)
    if said:
        coco = json.loads((sheet.release / "annotations/coco.json").read_text())
        assert sheet.take(r"A crop's species .*\*\* \((.*)\), except .*") == [
            (coco["info"]["method"],)
        ]


def losses(sheet):
    uncropped = sheet.rows("uncropped")
    if not (sheet.release / "annotations").exists():
        return
    assert ("Every plant that was found has a crop" in sheet.text) == (not uncropped)
    totals = Counter()
    for row in uncropped:
        totals[row["reason"]] += int(row["plants"])
    said = sheet.table("A plant counts once")
    reasons = {REASONS[re.search("|".join(REASONS), why)[0]]: int(n) for why, n in said}
    assert +Counter(reasons) == totals
    coco = json.loads((sheet.release / "annotations/coco.json").read_text())
    images = {
        why: {int(r["image_id"]) for r in uncropped if r["reason"] == why}
        for why in REASONS.values()
    }
    assert {a["image_id"] for a in coco["annotations"] if a["iscrowd"]} == images["grown_together"]
    assert not images["distrusted"] & {image["id"] for image in coco["images"]}
    lost = [row for row in uncropped if row["reason"] in ("grown_together", "distrusted")]
    said = sheet.table("The first two reasons")
    assert sum(int(row[3]) for row in said) == sum(int(row["plants"]) for row in lost)
    for species, ages, kept, gone, share in said:
        low, high = map(int, ages.split(" to "))
        cropped, others = (
            [r for r in table if r["species"] == species and low <= int(r["age_days"]) <= high]
            for table in (sheet.plants, lost)
        )
        assert (int(kept), int(gone)) == (len(cropped), sum(int(r["plants"]) for r in others))
        assert abs(int(share[:-2]) - 100 * int(gone) / (int(gone) + int(kept))) <= 0.5


def folds(sheet):
    def folds_by(unit, column):
        found = defaultdict(set)
        for plant in sheet.plants:
            found[plant[unit]].add(plant[column])
        return found

    for unit in ("plant", "box"):
        assert all(len(own) == 1 for own in folds_by(unit, f"{unit}_fold").values())
    species = folds_by("species", "box_fold")
    single = [name for name, own in species.items() if len(own) == 1]
    assert ("## Folds" in sheet.text) == (len(species) > 1)
    if len(species) > 1:
        assert ("report `box_fold` too" in sheet.text) == (not single)
        assert ("Do not score by `box_fold`" in sheet.text) == (len(single) == len(species))
        some = 0 < len(single) < len(species)
        assert sheet.take(r".*only without these .*: (.*)\.") == [("; ".join(single),)] * some


def photo_days(sheet):
    days = defaultdict(list)
    for image in sheet.images:
        days[image["box"]].append(date.fromisoformat(image["session"]))
    return days


def gaps(sheet):
    in_table, days = defaultdict(list), photo_days(sheet)
    for box in sheet.boxes:
        own = [tuple(map(date.fromisoformat, gap.split("/"))) for gap in box["gaps"].split()]
        for first, last in own:
            in_table[str(first), str(last)].append(int(box["box"]))
            assert first <= last and not any(first <= day <= last for day in days[box["box"]])
        assert all(after[0] - before[1] > timedelta(1) for before, after in pairwise(own))
        longest = int(sheet.rows("protocols")[0]["max_gap_days"])
        for before, after in pairwise(days[box["box"]]):
            listed = any(before < first and last < after for first, last in own)
            assert listed == ((after - before).days > longest) or box["ended"]
    said = sheet.take(r"- No photo of box(?:es)? (.*) from (.*) to (.*), though one was due\.")
    assert said == [(spans(boxes), *gap) for gap, boxes in sorted(in_table.items())]
    assert ("No photo that was due is missing" in sheet.text) == (not in_table)
    ended = [b for b in sheet.boxes if b["state"] in ("lost", "covered", "not_germinated")]
    assert sheet.take(r"- Box (\d+) ended on (.*): (.*)\.") == [
        (box["box"], box["ended"], box["state"].replace("_", " ")) for box in ended
    ]


def history(sheet):
    overridden = sum(image["overridden"] == "true" for image in sheet.images)
    assert sheet.take(r"Photos that a person accepted .*: (\d+)\.") == [(str(overridden),)]
    assert sheet.take(r"- (\d+-\d+-\d+)(?:, ([^:]*))?: (.*) Reason: (.*)") == [
        (row["day"], row["who"] or None, row["what"], row["why"] or "none given")
        for row in sheet.rows("corrections")
    ]
    for (photo,) in sheet.take(r"- Knowingly omitted: .*?[Pp]hoto (\d+) .*"):
        assert photo not in {image["image_id"] for image in sheet.images}
    changes = sheet.rows("changes")
    assert (
        len(sheet.take("## Changes since version .*"))
        == (sheet.release / "tables/changes.csv").exists()
    )
    assert sheet.take(r"- The species of (.*) was (.*), and is now (.*)\.") == [
        (row["subject"], row["before"], row["after"])
        for row in changes
        if row["change"] == "species changed"
    ]
    said = {change.lower(): int(n) for change, n in sheet.take(r"- (\w+ \w+): (\d+)\.")}
    assert said == Counter(row["change"] for row in changes)


def columns(sheet):
    for table in sorted(sheet.release.glob("tables/*.csv")):
        said = [name for name, _ in sheet.table(f"### tables/{table.name}")]
        assert said == table.read_text(encoding="utf-8").splitlines()[0].split(",")
