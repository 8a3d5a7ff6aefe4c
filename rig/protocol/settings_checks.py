"""Checking and changing settings, with errors that name the key and what is allowed."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, Literal, cast, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from rig.base.errors import BadInput
from rig.protocol.settings import Section, Settings

Changes = Mapping[str, Mapping[str, Any]]  # section, then key


def changed_settings(settings: Settings, changes: Changes, source: str) -> Settings:
    values = settings.model_dump()
    for section, keys in changes.items():
        values[section] = {**values.get(section, {}), **keys}
    return validate_settings(values, source)


def validate_settings(values: Mapping[str, Any], source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        lines = dict.fromkeys(f"{source}: {_explain(detail)}" for detail in error.errors())
        raise BadInput("\n".join(lines)) from error


def sections() -> Iterator[tuple[str, type[Section]]]:
    for name, field in Settings.model_fields.items():
        yield name, cast(type[Section], field.annotation)


def allowed_values(field: FieldInfo) -> str:
    """A field's choices or range in words; empty if it has neither."""
    if get_origin(field.annotation) is Literal:
        return "one of " + ", ".join(str(choice) for choice in get_args(field.annotation))
    words = {"ge": "at least", "gt": "above", "le": "at most"}
    return ", ".join(
        f"{word} {getattr(limit, bound):g}"
        for limit in field.metadata
        for bound, word in words.items()
        if hasattr(limit, bound)
    )


def _explain(detail: ErrorDetails) -> str:
    path = [part for part in detail["loc"] if isinstance(part, str)]
    name = ".".join(path)
    fields = {f"{s}.{key}": f for s, model in sections() for key, f in model.model_fields.items()}
    if detail["type"] == "extra_forbidden":
        siblings = dict(sections())[path[0]] if len(path) > 1 else Settings
        guesses = {full.partition(".")[2]: full for full in fields}
        guesses |= {section: section for section, _ in sections()}
        close = difflib.get_close_matches(path[-1].lower(), guesses, n=1)
        hint = f" Did you mean {guesses[close[0]]}?" if close else ""
        return f"{name} is not a setting.{hint} Allowed here: {', '.join(siblings.model_fields)}."
    if detail["type"] == "model_type":
        return f"{name} must be a section, written [{name}]."
    reason = detail["msg"].removeprefix("Value error, ")
    if name not in fields:
        return f"in [{name}], {reason}."
    allowed = allowed_values(fields[name])
    return f"{name} cannot be {detail['input']!r}: {'use ' + allowed if allowed else reason}."
