import re
from collections import Counter

from tests.docs.generate import ROOT


def test_no_two_classes_share_a_name():
    sources = (path for path in (ROOT / "rig").rglob("*.py") if "migrations" not in path.parts)
    text = "".join(path.read_text() for path in sources)
    names = Counter(re.findall(r"^class ([A-Z]\w*)", text, re.MULTILINE))
    assert [name for name, times in names.items() if times > 1] == []
