import os
import pty
import subprocess
from datetime import timedelta

import pypdfium2
import pytest

from rig.base.clock import Clock
from rig.cli.main import run
from rig.study.corrections.history import history_in, in_force
from rig.study.plans.changes import all_boxes
from tests.kit import RIG

MISSPELT = "box,species\n1-3,Common wheat\n4,Common weat\n"
SOWN = Clock().now().date() - timedelta(10)
ORIGINAL = f"box,species,sown,shelf\n101-102,Oat,{SOWN},top\n103,Rye,{SOWN},top\n"


@pytest.fixture
def command(study, capsys):
    def command(*words, code=0):
        ended = run(["-C", str(study.root), *map(str, words)])
        said = "".join(capsys.readouterr())
        assert ended == code, said
        return said

    return command


@pytest.fixture
def plan(command, tmp_path):
    def plan(text, *options, code=0):
        (tmp_path / "plan.csv").write_text(text)
        return command("plan", tmp_path / "plan.csv", "--merge", *options, code=code)

    return plan


def boxes(study):
    with study.read() as db:
        return {number: box.model_dump() for number, box in all_boxes(db).items()}


def standing(study):
    """What a release quotes."""
    with study.read() as db:
        return [entry.summary for entry in in_force(history_in(db))]


@pytest.mark.parametrize(
    ("data", "question"),
    [
        (MISSPELT.encode(), 'box 4: "Common weat" is a new species, but much like "Common wheat"'),
        ("box,species\n1,Řepka".encode("cp1250"), '"Øepka". If a letter is wrong, save'),
        (b"box,species,sown\n1,Oat,2062-02-20", "box 1: sown: 2062-02-20 is"),
        (b"box,species,latin\n1,Oat,Avena sativa\n2,Oat,Avena fatua", "more than one Latin name"),
    ],
)
def test_a_question_stops_init_as_it_stops_plan(command, study, tmp_path, data, question):
    file, new, before = tmp_path / "plan.csv", tmp_path / "new", boxes(study)
    file.write_bytes(data)
    lines = ("init", new, "--plan", file), ("plan", file, "--yes")
    for line in lines:
        said = command(*line, code=2)
        assert question in said
        assert "--anyway" in said
    assert (new.exists(), boxes(study)) == (False, before)
    for line in lines:
        command(*line, "--anyway")
    assert (new / "rig.db").exists()
    assert boxes(study) != before


@pytest.mark.parametrize(("answer", "made"), [(b"\n", False), (b"y\n", True)])
def test_a_terminal_is_asked_and_enter_means_no(tmp_path, answer, made):
    (tmp_path / "plan.csv").write_text(MISSPELT)
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    line = [*RIG, "init", "new", "--practice", "--plan", "plan.csv"]
    subprocess.run(line, cwd=tmp_path, stdin=theirs, stdout=theirs, stderr=theirs, check=made)
    assert b"much like" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert (tmp_path / "new").exists() == made


@pytest.mark.parametrize(
    ("correction", "overruled"),
    [
        (("exchange", 101, 103), "boxes 101, 103"),
        (("species", "Pea", 102), "box 102"),
        (("mark", "sown", "101-102", "--replace", "--on", SOWN + timedelta(3)), "boxes 101-102"),
        ("box,species\n103,Pea", "box 103"),
        ("box,species,shelf\n103,Rye,low", "box 103"),
    ],
)
def test_an_old_plan_never_quietly_reverses_a_correction(
    study, command, plan, correction, overruled
):
    plan(ORIGINAL)
    original = boxes(study)
    plan(correction) if isinstance(correction, str) else command(*correction, "--why", "A slip")
    corrected, history = boxes(study), standing(study)
    longer = ORIGINAL + "104,Bean,,\n"
    assert "overrules entry 2" in plan(longer, "--yes", code=2)
    assert boxes(study) == corrected

    plan(longer, "--anyway")
    assert boxes(study).items() > original.items()
    mark = f"Overruled for {overruled} by a later plan: {history[0]}"
    assert standing(study)[1] == mark
    assert mark in command("history")

    command("undo")
    assert (boxes(study), standing(study)) == (corrected, history)
    command("undo", 2)
    plan(longer)


def test_a_plan_that_leaves_corrections_alone_asks_nothing(study, command, plan):
    plan(ORIGINAL)
    command("species", "Oat", 101, "--latin", "Avena fatua", "--why", "Wild")
    command("species", "Oat", 102, "--latin", "Avena sativa", "--why", "Tame")
    before = boxes(study)
    plan("box,species\n101-102,Oat\n103,Pea")
    assert boxes(study) == before | {103: before[103] | {"species": "Pea"}}


def test_an_old_plan_neither_drops_nor_revives_a_box_unasked(command, plan, tmp_path):
    short = tmp_path / "short.csv"
    short.write_text("box,species\n1-3,Maize")
    command("plan", short)
    assert "box 4: overrules entry 1" in plan("box,species\n4,Maize", code=2)
    plan("box,species\n4,Oat")
    assert "box 4: overrules entry 2" in command("plan", short, code=2)


def test_a_name_that_the_typeface_lacks_gives_way_to_a_true_one(command, plan, tmp_path):
    plan("box,species,latin,eppo\n101,イネ,Oryza sativa,\n102,コムギ,,TRZAX\n103,そば,,")
    assert "boxes 101-103" in command("labels", tmp_path / "labels.pdf", "--boxes", "101-103")
    with pypdfium2.PdfDocument(tmp_path / "labels.pdf") as document:
        words = document[0].get_textpage().get_text_bounded()
    assert [words.count(word) for word in ("Oryza", "TRZAX", "103")] == [4, 4, 4]
    assert not set("?…") & set(words)
