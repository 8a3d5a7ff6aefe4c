"""Corrections. Each returns its entry in the history, or None if nothing had to change."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from rig.api.opened import Opened
from rig.api.parameters import (
    About,
    Box,
    Boxes,
    FirstDay,
    LastDay,
    On,
    OnlyBox,
    Photo,
    Photos,
    UnusualDate,
    Who,
    Why,
    box_numbers,
    choice,
    photo_ids,
)
from rig.protocol.state import Step

if TYPE_CHECKING:
    from rig.api.records import Entry, NoteView


class Correcting(Opened):
    def file(self, photos: Photos, *, box: Box, who: Who = None, why: Why = "") -> Entry | None:
        """File photos under a box."""
        from rig.study.corrections.photos import file_photos

        return self._change(file_photos, who, why, photo_ids(photos), box)

    def accept(self, photos: Photos, *, who: Who = None, why: Why = "") -> Entry | None:
        """Accept rejected photos anyway, with a reason."""
        from rig.study.corrections.photos import accept_photos

        return self._change(accept_photos, who, why, photo_ids(photos))

    def exclude(self, photos: Photos, *, who: Who = None, why: Why = "") -> Entry | None:
        """Leave photos out of the dataset, with a reason. The files are kept."""
        from rig.study.corrections.photos import exclude_photos

        return self._change(exclude_photos, who, why, photo_ids(photos))

    def restore(self, photos: Photos, *, who: Who = None, why: Why = "") -> Entry | None:
        """Bring excluded photos back."""
        from rig.study.corrections.photos import restore_photos

        return self._change(restore_photos, who, why, photo_ids(photos))

    def choose(self, photo: Photo, *, who: Who = None, why: Why = "") -> Entry | None:
        """Choose one among a box's retakes."""
        from rig.study.corrections.photos import choose_photo

        return self._change(choose_photo, who, why, photo)

    def confirm(self, photos: Photos, *, who: Who = None, why: Why = "") -> Entry | None:
        """Confirm that doubtful photos show the same box as the other photo of that day."""
        from rig.study.corrections.photos import confirm_retakes

        return self._change(confirm_retakes, who, why, photo_ids(photos))

    def trust(self, photos: Photos, *, who: Who = None, why: Why = "") -> Entry | None:
        """Say that photos' doubtful measurements are right, after looking at the outlines."""
        from rig.analysis.judging import judge_measurements

        return self._change(judge_measurements, who, why, photo_ids(photos), trusted=True)

    def distrust(self, photos: Photos, *, who: Who = None, why: Why = "") -> Entry | None:
        """Say that photos' measurements are wrong. The photos stay, with no numbers or crops."""
        from rig.analysis.judging import judge_measurements

        return self._change(judge_measurements, who, why, photo_ids(photos), trusted=False)

    def redate(
        self,
        photos: Photos,
        *,
        taken_at: Annotated[
            datetime | str,
            About("The first one's true local time; the rest shift with it.", metavar="TIME"),
        ],
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Correct the time of photos taken under a wrong clock."""
        from rig.protocol.days import parse_moment
        from rig.study.corrections.photos import redate_photos

        moment = parse_moment(str(taken_at), self.settings.study)
        return self._change(redate_photos, who, why, photo_ids(photos), moment)

    def baseline(self, photo: Photo, *, who: Who = None, why: Why = "") -> Entry | None:
        """Compare scale, brightness and colour with this photo from now on."""
        from rig.study.corrections.photos import set_baseline

        return self._change(set_baseline, who, why, photo)

    def refile(
        self,
        box: Annotated[int, About("The box that the photos are filed under.")],
        other_box: Annotated[int, About("The box that they really show.")],
        *,
        first_day: FirstDay = None,
        last_day: LastDay = None,
        both_ways: Annotated[bool, About("The two boxes wore each other's labels.")] = False,
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Move a mislabelled box's photos, dates and notes to another box."""
        from rig.study.corrections.labels import refile_box

        days = self._day(first_day), self._day(last_day)
        return self._change(refile_box, who, why, box, other_box, *days, both_ways=both_ways)

    def relabelled(self, boxes: Boxes, *, who: Who = None, why: Why = "") -> Entry | None:
        """Record that refiled boxes now wear their own labels."""
        from rig.study.corrections.labels import mark_relabelled

        return self._change(mark_relabelled, who, why, box_numbers(boxes))

    def mark(
        self,
        step: Annotated[Step | str, About(", ".join(Step), metavar="STEP")],
        boxes: Boxes,
        *,
        on: On = None,
        replace: Annotated[bool, About("Also for boxes that have this step on record.")] = False,
        unusual_date: UnusualDate = False,
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Record that boxes were sown, emerged, started or ended, today or on another day."""
        from rig.study.corrections.boxes import mark_boxes

        what = box_numbers(boxes), choice(Step, step), self._day(on)
        return self._change(mark_boxes, who, why, *what, replace=replace, unusual_date=unusual_date)

    def species(
        self,
        species: Annotated[str, About("What really grows in them.", metavar="NAME")],
        boxes: Boxes,
        *,
        latin: Annotated[str, About("The Latin name, for a new species.")] = "",
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Change the species of mis-sown boxes. Photos keep their box."""
        from rig.study.corrections.boxes import set_species

        return self._change(set_species, who, why, box_numbers(boxes), species, latin)

    def exchange(self, box: Box, other_box: Box, *, who: Who = None, why: Why = "") -> Entry | None:
        """Exchange the species of two boxes that were swapped at sowing."""
        from rig.study.corrections.boxes import exchange_species

        return self._change(exchange_species, who, why, box, other_box)

    def note(
        self,
        text: Annotated[str, About("What to note.")] = "",
        *,
        box: Annotated[int | None, About("The box that it is about.")] = None,
        photo: Annotated[int | None, About("The photo that it is about.")] = None,
        plant_count: Annotated[int | None, About("How many you counted.", ("--plants",))] = None,
        on: On = None,
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Add a dated note or plant count to a photo, a box or the study."""
        from rig.study.corrections.notes import add_note

        day = self._day(on)
        return self._change(
            add_note, who, why, text, plant_count=plant_count, box=box, capture_id=photo, day=day
        )

    def undo(
        self,
        entry: Annotated[int | None, About("Default: the newest in force.")] = None,
        *,
        who: Who = None,
        why: Why = "",
    ) -> Entry | None:
        """Undo an entry in the history. An undo can be undone."""
        from rig.study.corrections.undo import undo

        return self._change(undo, who, why, entry)

    def notes(self, *, box: OnlyBox = None) -> list[NoteView]:
        """List the notes and plant counts."""
        from rig.study.corrections.notes import list_notes

        return list_notes(self._folder, box)

    def history(self) -> list[Entry]:
        """List the corrections, newest first."""
        from rig.study.corrections.history import list_history

        return list_history(self._folder)


# Each of these is a command, and a route under /api/corrections/.
CORRECTIONS = (
    *("file", "accept", "exclude", "restore", "choose", "confirm", "redate", "baseline"),
    *("trust", "distrust"),
    *("refile", "relabelled", "mark", "species", "exchange", "note", "undo"),
)
