"""Pages show the same remedies as commands, so none names a flag in place of a control."""

import ast
import re
from pathlib import Path

from rig.cli.hints import AT_THE_PROMPT
from tests.kit import rig

SOURCE = Path(__file__).parents[2] / "rig"
# Their messages are about what only a command does: starting, rebuilding, and work outside a study.
PROMPT_ONLY = re.compile(
    r"cli/|species[/.]|batch.py|listening.py|access.py|practice.py|serial_link.py|creation.py"
    r"|restore.py"
)
STARTING = re.compile(r"rig (serve|init|restore-database) [^`]*`")


def texts():
    for path in SOURCE.rglob("*.py"):
        tree = ast.parse(path.read_text())
        docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant | ast.JoinedStr) and id(node) not in docstrings:
                yield str(path.relative_to(SOURCE)), ast.unparse(node)


def test_no_remedy_that_a_page_shows_names_a_flag_and_each_hint_has_its_remedy():
    found = [(name, text) for name, text in texts() if not PROMPT_ONLY.search(name)]
    whole = [(name, text) for name, text in found if not text.rstrip("'").endswith("--from ")]
    assert [each for each in whole if re.search(r" --[a-z]", STARTING.sub("", each[1]))] == []
    said = " ".join(text for _, text in found).lower()
    assert [words for words in AT_THE_PROMPT if words not in said] == []


def test_a_command_adds_the_way_at_the_prompt(study):
    refused = rig("-C", study.root, "backup", code=2).stderr
    assert refused.endswith("Choose a backup folder.\nAt the prompt: rig backup DEST --remember\n")
