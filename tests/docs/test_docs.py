import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

import rig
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


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    create_demo(root := tmp_path_factory.mktemp("demo"), "Europe/Copenhagen", Clock().now())
    with rig.open(root) as study:
        study.measure()
    return root


def test_the_demo_shows_an_effect_a_swap_and_a_pair_to_split(demo, tmp_path):
    with rig.open(shutil.copytree(demo, tmp_path / "demo")) as study:
        summary = study.growth(by="treatment", table="summary")
        sprayed = {(row.species, row.trait): row for row in summary if row.group == "sprayed"}
        assert sprayed["Charlock", "area_mm2"].ratio_high < 1
        assert sprayed["Cleavers", "green_share"].ratio_high < 1
        assert {(box.box, box.exchange_with) for box in study.audit().boxes} == {(7, 13), (13, 7)}
        first = study.measure(box=1, by_box=True)[0]
        pair = max((p for p in study.measure(box=1) if p.capture == 1), key=lambda p: p.area_mm2)
        (rows, columns), (left, top, _, _) = mask_of(study, pair).nonzero(), pair.bbox
        ends = [(left + columns[at], top + rows[at]) for at in (columns.argmin(), columns.argmax())]
        study.edit_plants(1, "split", ends, who="me")
        assert study.measure(box=1, by_box=True)[0].count == first.count + 1


def mask_of(study, row):
    plants = study.outlined_photo(row.capture).plants
    return next(each.shape.mask for each in plants if each.measurement.plant == row.plant)


def test_the_researchers_guide_runs_as_printed(demo, tmp_path):
    guide = (ROOT / "docs/researcher.md").read_text()
    start, *on_the_demo = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)
    shutil.copytree(demo, tmp_path / "demo")
    done = subprocess.run(
        ["sh", "-ex", "-c", "".join([WARM_RIG, start, "cd demo\n", *on_the_demo])],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Nothing to review." in done.stdout
    assert "box 7 was Cleavers" in (tmp_path / "v1.1/README.md").read_text()
