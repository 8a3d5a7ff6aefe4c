"""The rules for what a user chooses about a release. `Study.export` offers each choice."""

import re
from datetime import date
from enum import StrEnum
from typing import Self
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from rig.base.errors import BadInput
from rig.base.text import tidy

# SPDX id, name and legal text.
LICENCES = {
    "CC0-1.0": (
        "Creative Commons Zero 1.0 Universal",
        "https://creativecommons.org/publicdomain/zero/1.0/legalcode",
    ),
    "CC-BY-4.0": (
        "Creative Commons Attribution 4.0 International",
        "https://creativecommons.org/licenses/by/4.0/legalcode",
    ),
    "CC-BY-SA-4.0": (
        "Creative Commons Attribution-ShareAlike 4.0 International",
        "https://creativecommons.org/licenses/by-sa/4.0/legalcode",
    ),
    "CC-BY-NC-4.0": (
        "Creative Commons Attribution-NonCommercial 4.0 International",
        "https://creativecommons.org/licenses/by-nc/4.0/legalcode",
    ),
    "CC-BY-NC-SA-4.0": (
        "Creative Commons Attribution-NonCommercial-ShareAlike 4.0 International",
        "https://creativecommons.org/licenses/by-nc-sa/4.0/legalcode",
    ),
    "ODC-By-1.0": (
        "Open Data Commons Attribution License 1.0",
        "https://opendatacommons.org/licenses/by/1-0/",
    ),
    "ODbL-1.0": (
        "Open Data Commons Open Database License 1.0",
        "https://opendatacommons.org/licenses/odbl/1-0/",
    ),
    "MIT": ("MIT License", "https://opensource.org/license/mit"),
}


class Part(StrEnum):
    FULLIMAGES = "Fullimages"
    NONSEGMENTED = "Nonsegmented"
    SEGMENTED = "Segmented"


FIELD_PART = "FieldCamera"


class Options(BaseModel):
    """Everything that decides a release's content. A frozen version keeps its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    title: str = Field(default="", max_length=300)
    authors: tuple[str, ...] = Field(default=(), max_length=200)
    licence: str = ""
    doi: str = ""
    parts: tuple[Part, ...] = Field(default=tuple(Part))
    boxes: tuple[int, ...] | None = None
    first_day: date | None = None
    last_day: date | None = None
    png: bool = False
    field_px_per_mm: float | None = Field(default=None, ge=0.1, le=100)
    field_noise: float = Field(default=4.0, ge=0, le=64)  # in levels of 255
    seed: int = Field(default=0, ge=0, lt=2**32)
    keep_touching: bool = False
    keep_print: bool = False
    omit_unsettled: bool = False
    private: bool = False
    columns: tuple[str, ...] | None = None  # of the plan's own; None is those that group boxes

    @classmethod
    def given(cls, **values: object) -> Self:
        """From a command or a form, where None means "not given"."""
        try:
            return cls.model_validate({k: v for k, v in values.items() if v is not None})
        except ValidationError as error:
            detail = error.errors()[0]
            name = str(detail["loc"][0]).replace("_", "-") + ": " if detail["loc"] else ""
            raise BadInput(f"{name}{detail['msg'].removeprefix('Value error, ')}.") from error

    @field_validator("title")
    @classmethod
    def _one_line(cls, title: str) -> str:
        return tidy(title)

    @field_validator("authors", mode="before")
    @classmethod
    def _named(cls, typed: list[str] | str) -> tuple[str, ...]:
        authors = typed.splitlines() if isinstance(typed, str) else typed
        return tuple(dict.fromkeys(filter(None, map(tidy, authors))))

    @field_validator("licence")
    @classmethod
    def _known_licence(cls, typed: str) -> str:
        def plain(name: str) -> str:
            return re.sub(r"[^a-z0-9]", "", name.casefold())

        for name in ("", *LICENCES):
            if plain(typed) in (plain(name), plain(re.sub(r"-\d\.\d$", "", name))):
                return name
        raise ValueError(f"use one of {', '.join(LICENCES)}")

    @field_validator("doi")
    @classmethod
    def _bare_doi(cls, typed: str) -> str:
        """Repositories show a DOI as an address, and that is what gets pasted."""
        prefix = r"(?:doi:? ?)?(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/)?"
        doi = r"(10\.\d{4,9}/[-._;()/:a-z0-9]*[-_()a-z0-9])[./]?"
        if match := re.fullmatch(prefix + doi, unquote(tidy(typed)), re.IGNORECASE | re.ASCII):
            return match[1]
        if tidy(typed):
            raise ValueError("write it as 10.5281/zenodo.123456, or paste its doi.org address")
        return ""

    @field_validator("parts", mode="before")
    @classmethod
    def _in_order(cls, typed: list[str] | str) -> tuple[Part, ...]:
        text = typed if isinstance(typed, str) else ",".join(typed)
        if not (names := set(text.casefold().replace(",", " ").split())):
            raise BadInput("No part is chosen. Choose at least one.")
        if not names <= {part.casefold() for part in Part}:
            raise ValueError(f"use {', '.join(Part)}")
        return tuple(part for part in Part if part.casefold() in names)

    @field_validator("columns", mode="before")
    @classmethod
    def _listed(cls, typed: list[str] | str | None) -> list[str] | None:
        names = [typed] if isinstance(typed, str) else typed
        return names and [name for name in names if name.strip().casefold() not in ("", "none")]

    @field_validator("boxes")
    @classmethod
    def _sorted(cls, boxes: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return boxes and tuple(sorted(set(boxes)))

    @model_validator(mode="after")
    def _days_in_order(self) -> Self:
        if (self.first_day or date.min) > (self.last_day or date.max):
            raise ValueError("The first day is after the last; exchange them")
        return self

    @property
    def crop_folders(self) -> list[str]:
        parts = [str(part) for part in self.parts if part is not Part.FULLIMAGES]
        return parts + [FIELD_PART] * (self.field_px_per_mm is not None)

    def covers(self, day: date, box: int | None = None) -> bool:
        in_time = (self.first_day or date.min) <= day <= (self.last_day or date.max)
        return in_time and (box is None or self.boxes is None or box in self.boxes)
