"""The command that finds the plants in any photos."""

from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from rig.base.errors import BadInput
from rig.cli.app import app, open_study, settings_here, shared
from rig.cli.arguments import Paths
from rig.cli.output import finish, progress_bar, table, warn
from rig.vision.plants.method import Method

if TYPE_CHECKING:
    from rig.vision.plants.batch import Segmented
    from rig.vision.plants.types import BayesModel

PLANT_FIELDS = (
    *("area_px", "bbox", "centroid", "width_px", "perimeter_px", "hull_area_px", "mean_rgb"),
    *("touching", "leaves_frame"),
)


@app.command(rich_help_panel="Plants")
def segment(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the masks are written.")],
    method: Annotated[
        Method | None, typer.Option(case_sensitive=False, help="How plant is told from soil.")
    ] = None,
    bayes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A fitted model (JSON), or a table of pixels with the columns red, green, blue "
            "and plant. Implies `--method bayes`.",
        ),
    ] = None,
    posterior: Annotated[
        bool, typer.Option("--posterior", help="Also write the Bayes posterior as a picture.")
    ] = False,
    against: Annotated[
        Path | None,
        typer.Option(metavar="MASK_DIR", help="Score against your masks, named like the photos."),
    ] = None,
) -> None:
    """Find the plants in trays or crops, and write a mask of each photo."""
    from rig.vision.files.sources import PICTURE_SUFFIXES, find_files
    from rig.vision.plants.batch import plan_jobs, run_jobs
    from rig.vision.plants.bayes_file import read_model
    from rig.vision.plants.segmenter import Segmenter

    method = method or (Method.BAYES if bayes else Method.DEFAULT)
    if bayes and method is not Method.BAYES and not posterior:
        raise BadInput(f"--method {method} has no use for --bayes. Leave out one of them.")
    model = read_model(bayes) if bayes else _model_here(used=posterior or method is Method.BAYES)
    true_masks = find_files([against], PICTURE_SUFFIXES) if against else []
    photos = find_files(paths, PICTURE_SUFFIXES)
    jobs = plan_jobs(photos, out, posterior=posterior, true_masks=true_masks)
    results, rows, scores = [], [], []
    with progress_bar("Segmenting") as advance:
        for outcome in run_jobs(jobs, settings_here(), Segmenter(method, model)):
            photo, score = outcome.job.photo, outcome.score
            if outcome.error:
                warn(f"Skipped {photo}: {outcome.error}")
            elif against and not score:
                warn(f"{photo} has no mask in {against}, so it is not scored.")
            results.append(_as_json(outcome, method))
            if outcome.found:
                plants = outcome.found.plants
                row = [photo, len(plants), sum(plant.area_px for plant in plants)]
                if against:
                    row += [score and f"{score.iou:.3f}", score and f"{score.f1:.3f}"]
                rows.append(row)
            scores += [score] if score else []
            advance(len(results), len(jobs))
    if scores:
        iou, f1 = fmean(score.iou for score in scores), fmean(score.f1 for score in scores)
        rows.append([f"Mean of {len(scores)}", "", "", f"{iou:.3f}", f"{f1:.3f}"])
    headings = ("File", "Plants", "Area (px)", *(("IoU", "F1") if against else ()))
    finish(results, table(headings, rows), attention=any(result["error"] for result in results))


def _model_here(*, used: bool) -> BayesModel:
    """The study's, or the paper's outside a study."""
    from rig.study.settings_file import find_study_folder
    from rig.vision.plants.types import PAPER_BAYES

    if not (used and find_study_folder(shared.folder)):
        return PAPER_BAYES
    from rig.analysis.pixel_labels import study_bayes

    with open_study() as study:
        return study_bayes(study)


def _as_json(outcome: Segmented, method: Method) -> dict[str, object]:
    from rig.vision.plants.types import VERSION

    job, found, score = outcome.job, outcome.found, outcome.score
    plants = found.plants if found else ()
    return {
        "path": job.photo,
        "mask": found and job.mask,
        "posterior": found and job.posterior,
        "method": method,
        "version": VERSION,
        "plants": [{name: getattr(plant, name) for name in PLANT_FIELDS} for plant in plants],
        "green_cover": found and found.green_cover,
        "iou": score and score.iou,
        "f1": score and score.f1,
        "error": outcome.error,
    }
