"""Which of the plan's own columns a release holds, and its rows with them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from pydantic import create_model

from rig.release.contents.rows import BoxRow, GrowthRow, ImageRow, PlantRow, ReleaseRow, column
from rig.release.options import Options
from rig.study.plans.columns import ColumnKind, PlanColumn, find_columns, named_apart

WIDENED = (BoxRow, ImageRow, PlantRow, GrowthRow)
LOADERS_NAMES = ("image", "label", "split", "segmented", "fieldcamera")  # Hugging Face's

type Rows = Callable[[], Iterable[Any]]


def chosen_columns(columns: Sequence[PlanColumn], options: Options) -> list[PlanColumn]:
    if options.columns is not None:
        return find_columns(columns, options.columns)
    return [each for each in columns if options.private or each.kind is ColumnKind.GROUPS]


def published(columns: Sequence[PlanColumn], options: Options) -> list[PlanColumn]:
    """Under names that are the same in every table."""
    taken = {name for table in WIDENED for name in (*dir(table), *table.model_fields)}
    return named_apart(chosen_columns(columns, options), taken | {*LOADERS_NAMES})


def widened(
    table: type[ReleaseRow], rows: Rows, columns: Sequence[PlanColumn]
) -> tuple[type[ReleaseRow], Rows]:
    if not (columns and table in WIDENED):
        return table, rows
    wider = _wider(table, tuple((each.name, each.heading) for each in columns))
    return wider, lambda: (
        wider(**vars(row), **{each.name: each.values[row.box] for each in columns})
        for row in rows()
    )


@cache
def _wider(table: type[ReleaseRow], names: tuple[tuple[str, str], ...]) -> type[ReleaseRow]:
    more: dict[str, Any] = {
        name: (str, column(f'The box\'s "{heading}" in the plan.')) for name, heading in names
    }
    return create_model(table.__name__, __base__=table, __doc__=table.__doc__, **more)
