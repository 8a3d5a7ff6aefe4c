"""What can be asked for. Importing this is quick."""

from enum import StrEnum


class GrowthTable(StrEnum):
    CURVES = "curves"  # each group, by age
    SUMMARY = "summary"  # each group, at one age
    SERIES = "series"  # each box, by age
    BOXES = "boxes"  # each box, at one age


class CurveTrait(StrEnum):
    AREA = "area_mm2"
    GREEN = "green_share"
    COVER = "green_cover"


class ChartFormat(StrEnum):
    SVG = "svg"
    PDF = "pdf"
    CSV = "csv"


TRAIT_NAMES = {
    "area_mm2": "Area per plant, mm²",
    "growth_rate_per_day": "Relative growth rate, per day",
    "green_share": "Green share of the leaf",
    "green_cover": "Share of the soil covered",
    "emergence": "Share that emerged",
    "days_to_emerge": "Days to emerge",
    "survival": "Share that survived",
}
