import re
import shlex
import subprocess
import sys

import pytest
import typer

from rig.base.clock import Clock
from rig.cli.main import app
from rig.station.demo import create_demo
from tests import warm
from tests.docs.generate import ROOT, pages

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("hardware/**/*.md")]
WARM_RIG = f'rig() {{ {shlex.join([sys.executable, "-P", warm.__file__])} "$@"; }}\n'


def test_the_reference_is_what_the_code_says():
    for path, text in pages().items():
        assert path.read_text() == text, "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_exist(page):
    text = page.read_text()
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(
        r"(?:^|`)rig (?:-C \S+ )?([a-z][a-z-]+)([^`#\n]*)", text, re.MULTILINE
    ):
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= options | {"--json", "--help"}, name


def test_the_researchers_guide_runs_as_printed(tmp_path):
    guide = (ROOT / "docs/researcher.md").read_text()
    start, *on_the_demo = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)
    create_demo(tmp_path / "demo", "Europe/Copenhagen", Clock().now())
    done = subprocess.run(
        ["sh", "-ex", "-c", "".join([WARM_RIG, start, "cd demo\n", *on_the_demo])],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Nothing to review." in done.stdout
    assert "box 21 was Shepherd's Purse" in (tmp_path / "v1.1/README.md").read_text()
