"""The files of a release, as seedling-rig 0.1.0 and 0.2.0 wrote them. Never change what it writes.

It imports nothing from the package, so that no change there can reach it.
"""

import base64
import csv
import io
import json
import re
import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from hashlib import sha256
from importlib.resources import files
from itertools import chain, count, groupby
from typing import Any

import cv2
import numpy as np
import simplejpeg
import xlsxwriter
from jinja2 import Environment, StrictUndefined
from PIL import Image, ImageDraw, ImageFont, ImageOps

type Json = dict[str, Any]
type Photos = Callable[[], Iterator[Json]]

_TERMS = json.loads((files(__package__) / "terms.json").read_bytes())
_LICENCES, _TABLES = _TERMS["licences"], _TERMS["tables"]
_TRAYS, _FIELD = "Fullimages", "FieldCamera"
_CELL_PX, _CAPTION_PX, _COLUMNS, _MOST_SPECIES = 128, 24, 8, 60
_THREADS = 2
_UNDO_TURN = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def render(
    manifest: Json, photos: Photos, original: Callable[[Json], bytes | None]
) -> Iterator[bytes]:
    """Each file's bytes, but for those that need an original which is lost."""
    options = manifest["options"]
    images = [photo["image"] for photo in photos()]
    crops = [find["crop"] for photo in photos() for find in photo["finds"] if find["crop"]]
    tables = {name: manifest[name] for name in ("species", "boxes", "sessions")}
    tables["images"] = images
    if manifest["segmentation"]:
        tables["plants"] = crops
        yield "".join(_coco(manifest, images, photos)).encode()
    for name in ("corrections", "changes", "notes"):
        if manifest["previous_version" if name == "changes" else name]:
            tables[name] = manifest[name]
    texts = {name: _csv(_columns(name), map(dict.values, rows)) for name, rows in tables.items()}
    yield from texts.values()
    yield _metadata(options, images, crops)
    yield _data_package(manifest, texts)
    yield _datasheet(manifest, images, crops, list(tables))
    yield _citation(manifest)
    yield _licence(manifest)
    yield _species_index(manifest)
    sheet = _sheet_rows(options, images, crops)
    on_sheet = set(chain.from_iterable(sheet.values()))
    cells: dict[str, Image.Image] = {}

    def draw(photo: Json) -> Json:
        return {} if (data := original(photo)) is None else _pictures(data, photo, options)

    with ThreadPoolExecutor(_THREADS) as pool:
        for pictures in pool.map(draw, photos(), buffersize=_THREADS):
            cells |= {name: _cell(pictures[name]) for name in on_sheet & pictures.keys()}
            yield from pictures.values()
    if cells.keys() == on_sheet:
        yield _contact_sheet(sheet, cells)


def _crop_folders(options: Json) -> list[str]:
    parts = [part for part in options["parts"] if part != _TRAYS]
    return parts + [_FIELD] * (options["field_px_per_mm"] is not None)


# Pictures


def _pictures(data: bytes, photo: Json, options: Json) -> dict[str, bytes]:
    rgb, pictures = _decode(data), {}
    if _TRAYS in options["parts"]:
        converts = options["png"] and not photo["source"].endswith(".png")
        pictures[f"{_TRAYS}/{photo['image']['file']}"] = _png(rgb) if converts else data
    for find in photo["finds"]:
        if row := find["crop"]:
            for part in _crop_folders(options):
                pictures[f"{part}/{row['file']}"] = _png(_crop(part, rgb, find, options))
    return pictures


def _crop(part: str, rgb: Any, find: Json, options: Json) -> Any:
    row = find["crop"]
    left, top, side = row["x_px"], row["y_px"], row["side_px"]
    if part == "Segmented":
        x, y, width, height = find["plant"]["bbox"]
        plant = rgb[y : y + height, x : x + width] * _mask(find["plant"])[..., None]
        picture = np.zeros((side, side, 3), np.uint8)
        picture[y - top : y - top + height, x - left : x - left + width] = plant
        return picture
    inside = rgb[top : top + side, left : left + side]
    crop = np.pad(inside, ((0, side - inside.shape[0]), (0, side - inside.shape[1]), (0, 0)))
    if part != _FIELD:
        return crop
    side = max(round(side * options["field_px_per_mm"] / row["px_per_mm"]), 1)
    small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
    chance = np.random.RandomState([options["seed"], zlib.crc32(row["crop"].encode())])
    noisy = small + chance.normal(0, options["field_noise"], small.shape)
    return np.asarray(noisy.round().clip(0, 255), np.uint8)


def _mask(plant: Json) -> Any:
    _, _, width, height = plant["bbox"]
    bits = np.frombuffer(zlib.decompress(base64.urlsafe_b64decode(plant["packed_mask"])), np.uint8)
    return np.unpackbits(bits, count=width * height).reshape(height, width).view(np.bool_)


def _png(rgb: Any) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def _decode(data: bytes) -> Any:
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, "RGB"))
    except ValueError:
        return np.asarray(_load(_open(data)))


def _open(data: bytes) -> Image.Image:
    with warnings.catch_warnings(action="ignore"):
        return Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF"))


def _load(image: Image.Image) -> Image.Image:
    orientation = getattr(image, "tag_v2", {}).get(0x0112)
    with warnings.catch_warnings(action="ignore"):
        image.load()
    if orientation in _UNDO_TURN:
        image = image.transpose(_UNDO_TURN[orientation])
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image).astype(np.float32), posinf=0, neginf=0)
        top = float(values.max())
        full_scale = next((scale for scale in (1, 255, 65535) if top <= scale), top)
        image = Image.fromarray((values.clip(0) * (255 / full_scale)).astype(np.uint8))
    elif image.mode == "LAB":
        image = image.getchannel("L")
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


# The contact sheet


def _sheet_rows(options: Json, images: list[Json], crops: list[Json]) -> dict[str, list[str]]:
    def spread(names: list[str]) -> list[str]:
        places = {round(step * (len(names) - 1) / (_COLUMNS - 1)) for step in range(_COLUMNS)}
        return [names[place] for place in sorted(places)]

    by_age: dict[str, dict[int, str]] = defaultdict(dict)
    for crop in crops:
        name = f"{_crop_folders(options)[0]}/{crop['file']}"
        by_age[crop["species"]].setdefault(crop["age_days"], name)
    if not crops and _TRAYS in options["parts"]:
        return {"Tray photos": spread([f"{_TRAYS}/{row['file']}" for row in images])}
    return {
        species: spread([names[age] for age in sorted(names)])
        for species, names in list(by_age.items())[:_MOST_SPECIES]
    }


def _cell(data: bytes) -> Image.Image:
    image = _open(data)
    tags = getattr(image, "tag_v2", None)
    width, height = image.size if tags is None else (tags[256], tags[257])
    shrink = min(1, 2 * _CELL_PX / max(width, height))
    size = (max(1, round(width * shrink)), max(1, round(height * shrink)))
    image.draft("RGB", size)
    small = _load(image).resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
    small.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    with Image.open(jpeg) as preview:
        return ImageOps.fit(preview, (_CELL_PX - 2, _CELL_PX - 2))


def _contact_sheet(rows: dict[str, list[str]], cells: dict[str, Image.Image]) -> bytes:
    row_px, columns = _CAPTION_PX + _CELL_PX, max([3, *map(len, rows.values())])
    sheet = Image.new("RGB", (columns * _CELL_PX, max(len(rows), 1) * row_px), "white")
    font_file = files("font_source_sans_pro") / "files" / "SourceSansPro-Semibold.ttf"
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(str(font_file), 16)
    for row, (caption, names) in enumerate(rows.items()):
        pen.text((4, row * row_px + 2), caption, "black", font)
        for column, name in enumerate(names):
            sheet.paste(cells[name], (column * _CELL_PX + 1, row * row_px + _CAPTION_PX))
    sheet.save(encoded := io.BytesIO(), "JPEG", quality=88)
    return encoded.getvalue()


# Tables


def _columns(table: str) -> list[str]:
    return [field["name"] for field in _TABLES[table]["schema"]["fields"]]


def _csv(headings: list[str], rows: Iterable[Iterable[object]]) -> bytes:
    def cell(value: object) -> object:
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, str) and (
            value.startswith(("\t", "\r")) or value.lstrip().startswith(("=", "+", "-", "@"))
        ):
            return f"'{value}"
        return value

    csv.writer(text := io.StringIO()).writerows(map(cell, row) for row in chain([headings], rows))
    return text.getvalue().encode()


def _metadata(options: Json, images: list[Json], crops: list[Json]) -> bytes:
    folders = _crop_folders(options) if crops else [_TRAYS]
    pictures = ["file_name", *(f"{folder.lower()}_file_name" for folder in folders[1:])]
    lines = (
        [*(f"{folder}/{row['file']}" for folder in folders), *row.values()]
        for row in crops or images
    )
    return _csv([*pictures, *_columns("plants" if crops else "images")], lines)


def _data_package(manifest: Json, texts: dict[str, bytes]) -> bytes:
    options, licence = manifest["options"], manifest["options"]["licence"]
    package = {
        "name": f"seedling-study-{manifest['study_code']}",
        "title": manifest["title"],
        "version": manifest["version"],
        "id": options["doi"] and f"https://doi.org/{options['doi']}",
        "licenses": [{"name": licence, "path": _LICENCES[licence][1]}],
        "contributors": [{"title": author, "role": "author"} for author in options["authors"]],
        "resources": [
            {
                "name": name,
                "description": _TABLES[name]["description"],
                "path": f"tables/{name}.csv",
                "profile": "tabular-data-resource",
                "format": "csv",
                "encoding": "utf-8",
                "dialect": {"delimiter": ",", "quoteChar": '"', "doubleQuote": True},
                "hash": f"sha256:{sha256(text).hexdigest()}",
                "schema": _TABLES[name]["schema"],
            }
            for name, text in texts.items()
        ],
    }
    filled = {name: value for name, value in package.items() if value}
    return json.dumps(filled, indent=2, ensure_ascii=False).encode()


def _species_index(manifest: Json) -> bytes:
    species = {row["species"]: row for row in manifest["species"]}
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as workbook:
        workbook.set_properties({"created": datetime(1980, 1, 1)})
        sheet = workbook.add_worksheet("Species")
        sheet.write_row(0, 0, ("Box", "English", "Danish", "Latin"))
        for line, box in enumerate(manifest["boxes"], start=1):
            sheet.write_number(line, 0, box["box"])
            for column, name in enumerate(("species", "danish", "latin"), start=1):
                sheet.write_string(line, column, species[box["species"]][name])
        sheet.set_column(1, 3, 30)
    return file.getvalue()


# COCO


def _coco(manifest: Json, images: list[Json], photos: Photos) -> Iterator[str]:
    categories = {row["species"]: n for n, row in enumerate(manifest["species"], start=1)}
    licence = manifest["options"]["licence"]
    info = {
        "description": f"{manifest['title']}. The masks are machine-made, and no person drew them.",
        "version": manifest["version"],
        "machine_made": True,
        "method": manifest["segmentation"],
    }
    lists: dict[str, Iterable[Json]] = {
        "licenses": [{"id": 1, "name": licence, "url": _LICENCES[licence][1]}],
        "categories": [
            {"id": number, "name": name, "supercategory": "plant"}
            for name, number in categories.items()
        ],
        "images": (
            {
                "id": row["image_id"],
                "file_name": f"{_TRAYS}/{row['file']}",
                "width": row["width_px"],
                "height": row["height_px"],
            }
            for row in images
        ),
        "annotations": _annotations(photos, categories),
    }
    yield f'{{"info":{json.dumps(info)}'
    for name, items in lists.items():
        yield f',\n"{name}":['
        for index, item in enumerate(items):
            yield ("," if index else "") + "\n" + json.dumps(item, separators=(",", ":"))
        yield "]"
    yield "}\n"


def _annotations(photos: Photos, categories: dict[str, int]) -> Iterator[Json]:
    ids = count(1)
    for photo in photos():
        image = photo["image"]
        width, height = image["width_px"] or 0, image["height_px"] or 0
        for find in photo["finds"]:
            plant = find["plant"]
            x, y, _, own_height = plant["bbox"]
            by_column = np.pad(np.ascontiguousarray(_mask(plant).T), ((0, 0), (0, 1))).ravel()
            changes = np.flatnonzero(np.diff(by_column, prepend=False))
            columns, rows = np.divmod(changes, own_height + 1)
            runs = np.diff((columns + x) * height + rows + y, prepend=0, append=width * height)
            yield {
                "id": next(ids),
                "image_id": image["image_id"],
                "category_id": categories[image["species"]],
                "bbox": plant["bbox"],
                "area": plant["area_px"],
                "iscrowd": int(find["crop"] is None),
                "machine_made": True,
                "crop": find["crop"] and find["crop"]["crop"],
                "segmentation": {"size": [height, width], "counts": runs.tolist()},
            }


# Texts


def _citation(manifest: Json) -> bytes:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    options = manifest["options"]
    values = {
        "cff-version": "1.2.0",
        "message": "If you use this dataset, please cite it as below.",
        "type": "dataset",
        "title": manifest["title"],
        "version": manifest["version"],
        "date-released": manifest["released"],
        "doi": options["doi"],
        "license": options["licence"],
    }
    lines = [*(f"{key}: {quoted(value)}" for key, value in values.items() if value), "authors:"]
    for author in options["authors"]:
        family, _, given = (part.strip() for part in author.partition(","))
        if family and given:
            lines += [f"  - family-names: {quoted(family)}", f"    given-names: {quoted(given)}"]
        else:
            lines.append(f"  - name: {quoted(author)}")
    return ("\n".join(lines) + "\n").encode()


def _licence(manifest: Json) -> bytes:
    options = manifest["options"]
    name, legal_text = _LICENCES[options["licence"]]
    return (
        f"{manifest['title']}, by {'; '.join(options['authors'])}, is released under this licence:"
        f"\n\n{name}\nSPDX-License-Identifier: {options['licence']}\n\n"
        f"Its terms are at {legal_text}\n"
    ).encode()


def _datasheet(manifest: Json, images: list[Json], crops: list[Json], tables: list[str]) -> bytes:
    photos: Counter[tuple[str, object]] = Counter()
    for image in images:
        equipment = f"{image['camera'] or 'unknown camera'}, {image['lens'] or 'unknown lens'}"
        photos.update([("protocol", image["protocol"]), ("scale", image["scale_source"])])
        photos.update([("all", ""), ("equipment", equipment)])
        photos["overridden", ""] += image["overridden"]
    boxes = manifest["boxes"]
    sown = {box["species"] for box in boxes if box["sown"] or box["state"] == "not_germinated"}
    came_up = {
        box["species"]
        for box in boxes
        if box["emerged"] or (box["images"] and box["state"] != "not_germinated")
    }
    environment = Environment(
        finalize=_plain_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    template = environment.from_string((files(__package__) / "datasheet.md").read_text("utf-8"))
    return template.render(
        m=manifest,
        options=manifest["options"],
        licence=_LICENCES[manifest["options"]["licence"]],
        images=photos,
        crops={
            "all": len(crops),
            "label": sum(crop["shows_label"] for crop in crops),
            "unsure": sum(not crop["identity_sure"] for crop in crops),
        },
        protocols=[(protocol, _optics(protocol)) for protocol in manifest["protocols"]],
        change_counts=Counter(row["change"] for row in manifest["changes"]),
        never_came_up=[r["species"] for r in manifest["species"] if r["species"] in sown - came_up],
        tables={name: _TABLES[name] for name in tables},
        field_part=_FIELD,
        spans=_spans,
    ).encode()


def _optics(protocol: Json) -> Json:
    optics = protocol["optics"]
    focal, soil = optics["focal_length_mm"], optics["distance_mm"]
    hyperfocal = focal**2 / (optics["circle_of_confusion_mm"] * protocol["camera"]["aperture"])
    return {
        "field_width_mm": optics["sensor_width_mm"] * soil / focal,
        "field_height_mm": optics["sensor_height_mm"] * soil / focal,
        "px_per_mm": optics["image_width_px"] * focal / (optics["sensor_width_mm"] * soil),
        "sharp_height_mm": max(soil - soil * (hyperfocal + focal) / (hyperfocal + soil), 0),
    }


def _spans(numbers: Iterable[int]) -> str:
    runs = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    groups = [[number for _, number in run] for _, run in runs]
    return ", ".join(f"{g[0]}-{g[-1]}" if len(g) > 1 else str(g[0]) for g in groups)


def _plain_text(value: object) -> str:
    text = str(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)
