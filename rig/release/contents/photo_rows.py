"""The rows of each tray photo and of its crops."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from rig.analysis.measurements import masked_boxes
from rig.analysis.plants.rows import COLOUR_COLUMNS, BoxMeasurement, MeasuredPhoto, PlantMeasurement
from rig.base.errors import BadInput, RigError
from rig.base.progress import Progress
from rig.release.contents.lineage import NamedCrop
from rig.release.contents.manifest import ReleasedPhoto, ReleasedPlant
from rig.release.contents.naming import CropNamer, UnnamedCrop, image_name
from rig.release.contents.rows import ImageRow, PlantRow, UncroppedRow
from rig.release.contents.selection import Selection
from rig.release.options import Options
from rig.study.db.models import Dismissal
from rig.study.folder import StudyFolder
from rig.study.photos.calibrations import scale_of
from rig.study.photos.captures import CaptureView
from rig.vision.plants.blanking import clear_ground, lies_on
from rig.vision.plants.types import Plant

PLANT_SPAN = 0.93  # of a crop's side, as in the published dataset
GROWN_TOGETHER, DISTRUSTED = "grown_together", "distrusted"


class PhotoRows:
    """Yields the photos box by box, and counts on the way."""

    def __init__(
        self,
        study: StudyFolder,
        chosen: Selection,
        options: Options,
        namer: CropNamer,
        folders: dict[str, str],
    ) -> None:
        self._study, self._chosen, self._options = study, chosen, options
        self._namer, self._folders = namer, folders
        self._first_photo = {box.box: box.photos[0].session for box in chosen.snapshot.boxes}
        self.days: list[BoxMeasurement] = []
        self.uncropped: list[UncroppedRow] = []
        self.crops: Counter[str] = Counter()  # by species
        self.plants: Counter[str] = Counter()

    def photos(self, progress: Progress) -> Iterator[ReleasedPhoto]:
        if not self._options.crop_folders:
            yield from map(self._photo, self._chosen.photos)
            return
        wanted = {photo.id for photo in self._chosen.photos}
        for box in masked_boxes(self._study, self._chosen.snapshot, wanted, progress):
            for failure in box.failures:
                raise RigError(
                    f"No plants could be looked for in photo {failure.capture}. "
                    f"{failure.problem.message} Or export the tray photos alone."
                )
            self.days += (photo.totals for photo in box.believed)
            if box.photos:
                yield from self._with_crops(box.photos)

    def _with_crops(self, box: Sequence[MeasuredPhoto]) -> list[ReleasedPhoto]:
        photos = [self._photo(measured.capture) for measured in box]
        cropped = []
        for photo, measured in zip(photos, box, strict=True):
            assert measured.shapes
            photo.annotated = not measured.doubt
            if soil := measured.shapes.found.soil:
                photo.ground = clear_ground(soil, measured.scale.px_per_mm)
            lost: Counter[str] = Counter()
            for plant, shape in ((each.measurement, each.shape) for each in measured.plants):
                alone = self._options.keep_touching or plant.apart
                if why := DISTRUSTED if measured.doubt else plant.mark:
                    lost[why] += len(plant.numbers)
                    photo.weeds += [shape] * (why is Dismissal.STRAY_WEED)
                    continue
                find = ReleasedPlant(plant=shape, origin=plant.mask_origin, crop=None)
                photo.finds.append(find)
                if alone:
                    cropped.append((photo, find, plant))
                else:
                    lost[GROWN_TOGETHER] += len(plant.numbers)
            self.uncropped += (
                UncroppedRow.model_validate(vars(photo.image) | {"reason": why, "plants": plants})
                for why, plants in sorted(lost.items())
            )
        first = photos[0].image
        plants = [plant for _, _, plant in cropped]
        groups = _fold_groups(plants)
        seen = [UnnamedCrop(p.capture, f"{p.box} {groups[p.plant]}", p.bbox) for p in plants]
        names = self._namer.name_box(first.box, self._folders[first.species], seen)
        for (photo, find, plant), given in zip(cropped, names, strict=True):
            find.crop = self._crop(photo, find.plant, plant, given)
        self.crops[first.species] += len(seen)
        self.plants[first.species] += len({plant.plant for plant in plants})
        return photos

    def _photo(self, capture: CaptureView) -> ReleasedPhoto:
        assert capture.box is not None
        scale = scale_of(capture, self._chosen.snapshot.calibrations, self._chosen.settings)
        field = self._options.field_px_per_mm
        if field and scale and field >= scale.px_per_mm:
            raise BadInput(
                f"Photo {capture.id} has {scale.px_per_mm:.2f} px/mm, so the field camera cannot "
                f"have {field:g}. Give a lower figure."
            )
        age_from, birthday = self._birth(capture.box)
        image = ImageRow.model_validate(
            vars(capture)
            | {
                "image_id": capture.id,
                "file": image_name(capture, self._options.png),
                "age_days": (capture.session - birthday).days,
                "age_from": age_from,
                "px_per_mm": scale and round(scale.px_per_mm, 4),
                "scale_source": scale and scale.source,
                "problems": " ".join(problem.code for problem in capture.problems),
                "not_checked": " ".join(capture.not_checked or ()),
                "protocol": sorted(self._chosen.protocols).index(capture.protocol_id) + 1,
            }
        )
        return ReleasedPhoto(
            image=image, source=capture.path, size_bytes=capture.size_bytes, finds=[]
        )

    def _birth(self, number: int) -> tuple[str, date]:
        box = self._chosen.boxes[number]
        if box.emerged_on:
            return "emergence", box.emerged_on
        return (
            ("sowing", box.sown_on) if box.sown_on else ("first_photo", self._first_photo[number])
        )

    def _crop(
        self,
        photo: ReleasedPhoto,
        shape: Plant,
        plant: PlantMeasurement,
        given: NamedCrop,
    ) -> PlantRow:
        image, (left, top, width, height) = photo.image, shape.bbox
        side = math.ceil(max(width, height) / PLANT_SPAN)
        x = max(min(left - (side - width) // 2, (image.width_px or 0) - side), 0)
        y = max(min(top - (side - height) // 2, (image.height_px or 0) - side), 0)
        # With no rim and no soil region, nothing says where a label could lie.
        tray = self._chosen.settings.box
        bounded = tray.has_rim or bool(tray.soil_region)
        can_paint = bounded and not self._options.keep_print
        clear = bounded and lies_on(photo.ground, x, y, side)
        return PlantRow(
            file=given.file,
            crop=given.crop,
            species=image.species,
            box=image.box,
            plant=_plant_name(plant),
            identity_sure=plant.sure,
            image_id=image.image_id,
            tray=image.file,
            session=image.session,
            age_days=image.age_days,
            x_px=x,
            y_px=y,
            side_px=side,
            mask_origin=plant.mask_origin,
            area_px=shape.area_px,
            area_mm2=plant.area_mm2,
            **{name: getattr(plant, name) for name in COLOUR_COLUMNS},
            px_per_mm=plant.px_per_mm,
            scale_source=plant.scale_source,
            painted=can_paint and not clear,
            shows_label=not (can_paint or clear),
            touching=plant.touching or not plant.apart,
            border_share=plant.border_share,
            leaves_frame=plant.leaves_frame,
            fold=given.fold,
            plant_fold=given.plant_fold,
            box_fold=given.box_fold,
        )


def _plant_name(plant: PlantMeasurement) -> str:
    return f"b{plant.box}p{plant.plant}"  # a spreadsheet would take 7-12 for a date


def _fold_groups(plants: Sequence[PlantMeasurement]) -> dict[int, int]:
    """Plants that share a crop must share a fold. Each gets the lowest number of its group."""
    groups: dict[int, frozenset[int]] = {}
    for plant in plants:
        group = frozenset(plant.numbers).union(*(groups.get(n, ()) for n in plant.numbers))
        groups |= dict.fromkeys(group, group)
    return {number: min(group) for number, group in groups.items()}
