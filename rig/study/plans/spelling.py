"""Names of species that look like a slip of the keyboard."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

from rig.protocol.aarhus import species_key

MOST_CHECKED = 200  # species, since each is compared with all the others
SHORTEST_CHECKED = 4  # letters: "Rye" and "Rue" are both plants
_SERIES_MARK = re.compile(r"\d+|(?<=\s)(?:[A-Z]|[IVX]+)$")  # "Line 12", "Wheat B"


def misspelt(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Each new name that is all but a known or commoner one, and that one."""
    earlier = {species_key(name): name for name in known}
    meant = {}
    for name, _ in Counter(names).most_common(MOST_CHECKED):
        if species_key(name) not in earlier:
            if like := next((other for other in earlier.values() if _alike(name, other)), None):
                meant[name] = like
            earlier[species_key(name)] = name
    return meant


def _alike(one: str, other: str) -> bool:
    if species_key(_SERIES_MARK.sub("", one)) == species_key(_SERIES_MARK.sub("", other)):
        # Members of a series differ on purpose, but "Maize1" beside "Maize" may not.
        return not (_SERIES_MARK.search(one) and _SERIES_MARK.search(other))
    a, b = _unaccented(one), _unaccented(other)
    if a == b or (max(len(a), len(b)) >= SHORTEST_CHECKED and _one_slip_apart(a, b)):
        return True
    matcher = SequenceMatcher(None, a, b)
    return matcher.quick_ratio() >= 0.9 and matcher.ratio() >= 0.9


def _unaccented(name: str) -> str:
    letters = unicodedata.normalize("NFKD", species_key(name))
    return "".join(letter for letter in letters if letter.isalnum())


def _one_slip_apart(a: str, b: str) -> bool:
    """One letter is missing, added or wrong, or two have changed places."""
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or a == b[1::-1] + b[2:]
