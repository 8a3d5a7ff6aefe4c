"""Finding, reading and writing rig.toml. A change keeps the user's own comments."""

import textwrap
import tomllib
from pathlib import Path
from typing import Any

from rig.base.durable import write_durably
from rig.base.errors import BadInput
from rig.base.text import decode
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import (
    Changes,
    allowed_values,
    changed_settings,
    sections,
    validate_settings,
)

SETTINGS_FILE = "rig.toml"
MAX_SETTINGS_BYTES = 200_000


def find_study_folder(start: Path) -> Path | None:
    """The nearest folder at or above `start` that holds a rig.toml."""
    start = start.resolve()
    return next((f for f in (start, *start.parents) if (f / SETTINGS_FILE).is_file()), None)


def study_root(start: Path) -> Path:
    root = find_study_folder(start)
    if root is None:
        raise BadInput(
            f"{start.resolve()} is not in a study. Go to one, name one with `rig -C DIR`, "
            "or start one with `rig init DIR`."
        )
    return root


def read_settings_text(path: Path) -> str:
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise BadInput(f"{path} is over {MAX_SETTINGS_BYTES // 1000} kB. Restore it from a backup.")
    return decode(path.read_bytes(), str(path))


def load_settings(path: Path) -> Settings:
    try:
        values = tomllib.loads(read_settings_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(
            f'{path}: {error}. Write `key = value`, text in straight "quotes" (as in "1/60"), '
            "and numbers with a decimal point and no unit."
        ) from error
    if not values:  # a failed save must not quietly put the study back on the defaults
        raise BadInput(f"{path} holds no settings. Restore it from a backup.")
    return validate_settings(values, str(path))


def render_settings(settings: Settings) -> str:
    import tomlkit  # slow to import, and few commands write

    document = tomlkit.document()
    document.add(tomlkit.comment("This study's protocol. A running station follows changes."))
    for name, model in sections():
        table = tomlkit.table()
        table.add(tomlkit.comment(model.__doc__ or ""))
        for key, field in model.model_fields.items():
            table.add(tomlkit.nl())
            allowed = allowed_values(field)
            comment = f"{field.description} Allowed: {allowed}." if allowed else field.description
            for line in textwrap.wrap(comment or "", 96):
                table.add(tomlkit.comment(line))
            table.add(key, _value(settings, name, key))
        document.add(name, table)
    return tomlkit.dumps(document)


def change_settings_file(path: Path, changes: Changes) -> Settings:
    import tomlkit

    settings = changed_settings(load_settings(path), changes, path.name)
    document = tomlkit.parse(read_settings_text(path))
    for section, keys in changes.items():
        for key in keys:
            document.setdefault(section, tomlkit.table())[key] = _value(settings, section, key)
    write_durably(path, tomlkit.dumps(document).encode())
    return settings


def _value(settings: Settings, section: str, key: str) -> Any:
    value = getattr(getattr(settings, section), key)
    return list(value) if isinstance(value, tuple) else value
