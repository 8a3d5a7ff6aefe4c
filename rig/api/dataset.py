"""Turning a study into a dataset: exporting, frozen versions, and the study's exports/ folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rig.api.parameters import About, File, FirstDay, LastDay, Numbers, Who, Why, box_numbers
from rig.api.photos import Photographing
from rig.base.report import Report

if TYPE_CHECKING:
    from rig.api.records import Exported, ExportPreview, Failure, Shelved, Verification, Version
    from rig.release.options import Options
    from rig.study.corrections.history import Author
    from rig.study.folder import StudyFolder

Texts = Sequence[str] | str | None


class Releasing(Photographing):
    def export(
        self,
        destination: Annotated[File, About("A new folder.", metavar="DEST")],
        *,
        zipped: Annotated[bool, About("One archive for each part.", ("--zip",))] = False,
        version: Annotated[
            str | None, About("Freeze it as this version, or write that one again.")
        ] = None,
        title: Annotated[str | None, About("The dataset's title.")] = None,
        authors: Annotated[
            Texts, About('"Family, Given" or a group. Repeat it.', ("--author",))
        ] = None,
        licence: Annotated[
            str | None, About("Such as CC-BY-4.0 or CC-BY-SA-4.0.", ("--licence", "--license"))
        ] = None,
        doi: Annotated[str | None, About("One reserved at the repository, or its address.")] = None,
        parts: Annotated[Texts, About("Some of fullimages,nonsegmented,segmented.")] = None,
        boxes: Annotated[Numbers | None, About("Only these, such as 1-4,9.")] = None,
        first_day: FirstDay = None,
        last_day: LastDay = None,
        png: Annotated[
            bool | None, About("Trays as PNG, as the published ones are.", ("--png/--originals",))
        ] = None,
        field_px_per_mm: Annotated[
            float | None, About("Add crops as a field camera sees them.")
        ] = None,
        field_noise: Annotated[
            float | None, About("Their noise, in levels of 255. Default: 4.")
        ] = None,
        seed: Annotated[int | None, About("For noise and folds. Default: 0.")] = None,
        keep_touching: Annotated[
            bool | None, About("Also crop plants that cannot be told apart.")
        ] = None,
        keep_print: Annotated[
            bool | None, About("Leave the labels in the crops, though they give the species away.")
        ] = None,
        omit_unsettled: Annotated[
            bool | None,
            About("Knowingly leave out the photos, boxes and days that wait in Review."),
        ] = None,
        private: Annotated[
            bool | None, About("Include operators' names, notes and all the plan's columns.")
        ] = None,
        columns: Annotated[
            Texts, About("The plan's columns to publish, or none. Default: those that group boxes.")
        ] = None,
        who: Who = None,
        why: Why = "",
    ) -> Exported:
        """Export a dataset in the Plant Seedlings layout: a draft, unless it is given a version."""
        options = self._export_options(locals())
        from rig.release.export import export_study
        from rig.release.shelf import clear_unfinished

        def export(folder: StudyFolder, author: Author) -> Exported:
            clear_unfinished(folder, Path(destination))
            return export_study(
                folder,
                Path(destination),
                options,
                version=version,
                author=author,
                zipped=zipped,
                progress_of=lambda step: partial(self._progress, doing=step),
            )

        return self._change(export, who, why)

    def check_export(self, destination: File, **given: Any) -> None:
        """Takes what `export` takes, and refuses at once what that would refuse before its work."""
        from rig.release.preflight import check_export

        options = self._export_options(given)
        check_export(self._folder, Path(destination), options, given.get("version"))

    def preview_export(self, **given: Any) -> ExportPreview:
        """Takes what `export` takes, and says what a new version would hold and leave out."""
        from rig.release.preview import preview_export

        return preview_export(self._folder, self._export_options(given), given.get("version"))

    def published_columns(self) -> list[str]:
        """The names of the plan's columns that the next export would hold, unless told."""
        from rig.release.options import Options
        from rig.release.preflight import with_columns

        return list(with_columns(self._folder, Options()).columns or ())

    def unsettled(self, withheld: Sequence[Failure] | None = None) -> list[str]:
        """A sentence for each gap that photos waiting in Review would leave in a version."""
        from rig.release.contents.selection import unsettled
        from rig.release.options import Options

        return unsettled(self.all_waiting(withheld), Options(), freezing=True)

    def releases(self) -> list[Version]:
        """List the frozen versions."""
        from rig.release.versions.frozen import list_versions

        return list_versions(self._folder)

    def verify_release(self, release: File) -> Verification:
        """Check a folder or zip against its checksums, and the version that it claims to be."""
        from rig.release.versions.verifying import verify_release

        return verify_release(Path(release), self._folder, self._progress)

    def exports(self) -> list[Shelved]:
        """The releases in the study's exports/ folder, the newest first."""
        from rig.release.shelf import list_shelf

        return list_shelf(self._folder)

    def find_export(self, name: str) -> Shelved:
        from rig.release.shelf import find_shelved

        return find_shelved(self._folder, name)

    def new_export_folder(self, version: str | None = None) -> Path:
        """A name in exports/ that is not taken."""
        from rig.release.shelf import new_folder

        return new_folder(self._folder, version)

    def remove_export(self, name: str) -> None:
        """Delete a release from exports/. Its version stays frozen."""
        from rig.release.shelf import remove_shelved

        remove_shelved(self._folder, name)

    def _export_options(self, given: dict[str, Any]) -> Options:
        from rig.release.options import Options

        values = {name: given.get(name) for name in Options.model_fields}
        values |= {name: self._day(values[name]) for name in ("first_day", "last_day")}
        if values["boxes"] is not None:
            values["boxes"] = box_numbers(values["boxes"])
        return Options.given(**values)


def export_report(done: Exported) -> Report:
    return Report(done.summary, warnings=done.warnings)
