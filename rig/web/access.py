"""The two secret links by which other computers reach the station."""

import os
import secrets
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from rig.api.records import LOCK_FOLDER, Fault, writing_to_disk
from rig.base.durable import replacing
from rig.web.listening import Address

KEY_FILE = "links"
KEY_BYTES = 24
KEY_LENGTH = KEY_BYTES * 4 // 3


class Role(StrEnum):
    CONTROL = "control"
    READ_ONLY = "read_only"


def _new_keys() -> dict[Role, str]:
    return {role: secrets.token_urlsafe(KEY_BYTES) for role in Role}


class Access:
    """The keys lie among the locks, which no backup or export copies."""

    def __init__(self, root: Path, address: Address) -> None:
        self.address = address
        self._file = root / LOCK_FOLDER / KEY_FILE
        self.keys: dict[Role, str] = {}
        if address.shared:
            saved = self._file.read_text("ascii", "replace").split() if self._file.exists() else []
            if [len(key) for key in saved] == [KEY_LENGTH] * len(Role):
                self.keys = dict(zip(Role, saved, strict=True))
            else:
                self.keys = _new_keys()
                with suppress(Fault):  # they hold for this run, whose page then explains the disk
                    self._save(self.keys)

    def renew(self) -> None:
        self._save(keys := _new_keys())
        self.keys = keys

    def _save(self, keys: dict[Role, str]) -> None:
        with writing_to_disk(), replacing(self._file) as part:
            part.unlink(missing_ok=True)
            with os.fdopen(os.open(part, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write("\n".join(keys.values()))

    def role_of(self, offered: str) -> Role | None:
        for role, key in self.keys.items():
            if secrets.compare_digest(key.encode(), offered.encode(errors="replace")):
                return role
        return None

    def links(self) -> dict[Role, str]:
        return {role: f"{self.address.network_url()}?key={key}" for role, key in self.keys.items()}
