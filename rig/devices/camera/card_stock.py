"""Which photos on the card the station has, and which it is still owed.

It lives in the parent, so it outlasts a killed driver.
"""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from rig.devices.camera.types import CardFile, CardPath

CLOCK_DOUBT = timedelta(minutes=2)  # covers a shot in progress, and the card's coarse times
MOST_FETCH_TRIES = 3
# The library searches the whole card for each file's details, so few are asked for.
NEWEST_LOOKED_AT, MOST_LOOKED_AT = 16, 500


class CardStock:
    def __init__(self) -> None:
        self._paths: set[CardPath] = set()
        self._seen: set[CardFile] = set()
        self._knows_a_card = False
        self._owed: dict[CardFile, float] = {}  # with when each was first seen
        self._tries: Counter[CardFile] = Counter()
        self.left_on_card: set[tuple[str, str]] = set()

    def worth_a_look(self, paths: list[CardPath]) -> list[CardPath]:
        """The unknown, the owed, and the newest, whose names may be reused after formatting."""
        paths = sorted(paths)
        unknown = [path for path in paths if self._knows_a_card and path not in self._paths]
        owed = {file.path for file in self._owed}.intersection(paths)
        return sorted({*unknown[-MOST_LOOKED_AT:], *owed, *paths[-NEWEST_LOOKED_AT:]})

    def take_stock(
        self, paths: list[CardPath], looked_at: list[CardFile], last_contact: datetime | None
    ) -> None:
        """Compare a new session's card with the last one's. What was there at first is not ours."""
        unseen = [file for file in looked_at if self._knows_a_card and file not in self._seen]
        new = [file for file in unseen if last_contact or file.path not in self._paths]
        self._paths, self._seen, self._knows_a_card = set(paths), set(looked_at), True
        for file in [file for file in self._owed if file not in self._seen]:
            self._leave(file)
        for file in new:
            if last_contact is None or abs(file.written - last_contact) <= CLOCK_DOUBT:
                self._owed[file] = time.monotonic()  # the broken link swallowed its announcement
            elif file.written > last_contact:
                # A session shot without the cable is for `rig import`, which can accept it.
                self.left_on_card.add(file.shot)

    def announce(self, files: Iterable[CardFile]) -> list[CardFile]:
        """Record files as owed, and return those that were news."""
        new = [file for file in dict.fromkeys(files) if file not in self._seen]
        self._seen.update(new)
        self._paths.update(file.path for file in new)
        self._owed.update(dict.fromkeys(new, time.monotonic()))
        return new

    def follows_a_gap(self, file: CardFile) -> bool:
        """Whether the photo numbered just before this one is unknown."""
        prefix, number = file.name[:4], file.name[4:8]
        if not number.isdecimal() or int(number) <= 1:
            return False
        return (file.folder, f"{prefix}{int(number) - 1:04}.JPG") not in self._paths

    def owed_shots(self, files_per_shot: int, patience_s: float) -> list[list[CardFile]]:
        """Oldest first. Half of a RAW+JPEG pair waits a while for the other half."""
        return [
            shot
            for shot in group_shots(self._owed)
            if len(shot) >= files_per_shot or time.monotonic() - self._owed[shot[0]] > patience_s
        ]

    def delivered(self, shot: list[CardFile]) -> None:
        for file in shot:
            del self._owed[file], self._tries[file]

    def fetch_failed(self, shot: list[CardFile]) -> None:
        """An unreadable file must not break every new session."""
        self._tries.update(shot)
        for file in shot:
            if self._tries[file] >= MOST_FETCH_TRIES:
                self._leave(file)

    def _leave(self, file: CardFile) -> None:
        del self._owed[file], self._tries[file]
        self.left_on_card.add(file.shot)


def group_shots(files: Iterable[CardFile]) -> list[list[CardFile]]:
    """Files by shot, in the camera's numbering, each shot's JPEG first."""
    shots: dict[tuple[str, str], list[CardFile]] = {}
    for file in sorted(files, key=lambda file: (file.shot, not file.is_jpeg)):
        shots.setdefault(file.shot, []).append(file)
    return list(shots.values())
