"""Judging, taking in and listing photos."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, overload

from rig.api.opened import Opened, settings_of
from rig.api.parameters import About, File, Files, On, OnlyBox, Who, choice, paths_of
from rig.base.progress import Progress, no_progress
from rig.protocol.state import State

if TYPE_CHECKING:
    from rig.api.records import CaptureView, Failure, Forecast, ReviewItem, Scanned, Tally


class Photographing(Opened):
    @overload
    def import_photos(
        self, paths: Sequence[File] | File | None = None, *, dry_run: Literal[True], **options: Any
    ) -> Forecast: ...
    @overload
    def import_photos(
        self, paths: Sequence[File] | File | None = None, **options: Any
    ) -> Tally: ...
    def import_photos(  # type: ignore[misc]
        self,
        paths: Annotated[
            Sequence[File] | File | None, About("Photos, or folders of them.", metavar="[PATH...]")
        ] = None,
        *,
        box: Annotated[int | None, About("The box in photos that show no label.")] = None,
        manifest: Annotated[
            File | None,
            About("A table with the columns file, box and, if need be, taken_at.", metavar="FILE"),
        ] = None,
        pattern: Annotated[
            str | None,
            About('Read box and date from names: "{box}/*_{year}-{month}-{day}", or "fullimages".'),
        ] = None,
        year: Annotated[int | None, About("Of the first photo, if the names hold none.")] = None,
        taken_at: Annotated[
            datetime | str | None,
            About(
                'When the first file with no date to trust was taken: "2027-03-25 09:30".',
                metavar="TIME",
            ),
        ] = None,
        override_dates: Annotated[bool, About("Use that time for dated files too.")] = False,
        dry_run: Annotated[bool, About("Only show each file's box and date.")] = False,
        who: Who = None,
    ) -> Tally | Forecast:
        """Take in files, card folders and archives, through the same checks as a live shot."""
        from rig.study.intake.archive import Description
        from rig.study.intake.candidates import given_time
        from rig.study.intake.preview import foresee
        from rig.study.intake.tally import import_files

        time = given_time(self._folder, str(taken_at) if taken_at else None, for_all=override_dates)
        said = Description(Path(manifest) if manifest else None, pattern, year, box, time)
        files = paths_of(paths or ())
        if dry_run:
            return foresee(self._folder, files, said)
        return self._change(import_files, who, "", files, said, self._progress)

    def captures(
        self,
        *,
        box: OnlyBox = None,
        on: On = None,
        state: Annotated[State | str | None, About("Only those in this state.")] = None,
    ) -> list[CaptureView]:
        """List the photos."""
        from rig.study.photos.captures import list_captures

        return list_captures(
            self._folder, box, self._day(on), choice(State, state) if state else None
        )

    def capture(self, photo: int) -> CaptureView:
        from rig.study.photos.captures import view_capture

        return view_capture(self._folder, photo)

    def capture_ids(
        self, *, on: On = None, state: State | None = None, boxes: list[int] | None = None
    ) -> list[int]:
        """With `captures_by_id`, a page of a long list without reading the rest."""
        from rig.study.photos.captures import capture_ids

        return capture_ids(self._folder, self._day(on), state, boxes)

    def captures_by_id(self, photos: Sequence[int]) -> dict[int, CaptureView]:
        from rig.study.photos.captures import view_captures

        return {capture.id: capture for capture in view_captures(self._folder, photos)}

    def last_shot(self) -> CaptureView | None:
        """The newest photo that was not imported."""
        from rig.study.photos.captures import last_live_capture

        return last_live_capture(self._folder)

    def previous_photo(self, capture: CaptureView) -> CaptureView | None:
        """Its box's accepted photo from the session before."""
        from rig.study.photos.captures import previous_photo

        return previous_photo(self._folder, capture)

    def review(self, items: Sequence[ReviewItem] | None = None) -> list[ReviewItem]:
        """List the photos that wait for a person, with the boxes that each may show."""
        from rig.study.photos.review import with_suggestions

        return with_suggestions(self._folder, self.all_waiting() if items is None else items)

    def waiting(self) -> list[ReviewItem]:
        """Those of `all_waiting` that the records alone tell, which is quick."""
        from rig.study.photos.review import review_queue

        return review_queue(self._folder)

    def all_waiting(self, withheld: Sequence[Failure] | None = None) -> list[ReviewItem]:
        """As `review` without suggestions; that takes a part of this list. It measures nothing.

        An overview's `withheld` saves reading the measurements again.
        """
        if withheld is None and not self._folder.measurements.exists():
            return self.waiting()  # without loading numpy, which `rig status` can do without
        from rig.analysis.judging import review_items, withheld_so_far
        from rig.study.photos.review import one_each

        withheld = withheld_so_far(self._folder) if withheld is None else withheld
        return one_each(self.waiting(), review_items(self._folder, withheld))


def scan(
    paths: Files, *, study: File | None = None, progress: Progress = no_progress
) -> list[Scanned]:
    """Read the box and check each photo. Stores nothing."""
    from rig.study.intake.scanning import AARHUS_ROSTER, scan_files
    from rig.vision.files.sources import PICTURE_SUFFIXES, find_files

    files, results = find_files(paths_of(paths), PICTURE_SUFFIXES), []
    with ExitStack() as stack:
        roster = AARHUS_ROSTER
        if study:
            from rig.study.folder import StudyFolder
            from rig.study.intake.record import roster_at

            folder = stack.enter_context(StudyFolder.find(Path(study)))
            roster = roster_at(stack.enter_context(folder.read()), folder.clock.now())
        for result in scan_files(files, settings_of(study), roster):
            results.append(result)
            progress(len(results), len(files), "Scanning")
    return results
