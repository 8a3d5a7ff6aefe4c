import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyzbar import pyzbar
from reportlab.lib.units import mm

from rig.base.errors import BadInput, RigError
from rig.labels import lettering, sheet
from rig.labels.pages import MARGIN_MM, PAPER_MM, arrange
from rig.labels.proof import proofread, render_strips
from rig.labels.sheet import BoxLabel, labels_pdf
from rig.labels.strip import QUIET_MODULES, coded_strips
from rig.protocol.aarhus import PLAN
from rig.protocol.payload import Label, parse_label
from rig.protocol.settings import BoxSettings
from rig.simulator.strips import print_strip
from tests.benchmarks.labels import printed_outcomes

BOX = BoxSettings()
STUDY = "4821"
AARHUS = [BoxLabel(number, species.danish) for number, species in PLAN.items()]


def words(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return " ".join(" ".join(p.get_textpage().get_text_bounded() for p in document).split())


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_a_second_decoder_reads_every_strip_of_the_aarhus_plan(paper):
    pdf = labels_pdf(AARHUS, STUDY, "Spring", BOX, paper)
    with pypdfium2.PdfDocument(pdf) as document:
        assert len(document) == 19
        assert np.array(document[0].get_size()) / mm == pytest.approx(PAPER_MM[paper])
    reads = [
        [
            parse_label(code.data.decode())
            for code in pyzbar.decode(pixels[35:45], [pyzbar.ZBarSymbol.CODE128])
        ]
        for _, pixels in render_strips(pdf, arrange(AARHUS, STUDY, BOX, paper), 6)
    ]
    assert reads == [[Label(number, STUDY)] for number in PLAN for _ in range(4)]


def test_printed_labels_name_their_box_under_25_leaves():
    assert [outcome for _, outcome in printed_outcomes(4)] == ["read"] * 4


def test_the_ruler_is_100_mm_and_nothing_leaves_the_printable_area():
    pdf = labels_pdf(AARHUS[:3], STUDY, "W" * 80, BOX, "letter")
    with pypdfium2.PdfDocument(pdf) as document:
        ink = document[0].render(10 / mm, grayscale=True).to_numpy() < 200
    ruler = np.flatnonzero(ink[135, 1680:])
    assert (ruler[-1] - ruler[0]) / 10 == pytest.approx(100, abs=0.3)
    assert ink.sum() == ink[64:-64, 64:-64].sum()


@pytest.mark.parametrize(
    "name", ["Lugtløs kamille", "Řeřicha ő ł ğ ș ā", "<b>x</b> &amp;", "=SUM(1)", "../) Tj \\ ("]
)
def test_names_stay_text(name):
    assert words(labels_pdf([BoxLabel(7, name)], STUDY, name, BOX, "a4")).count(name) == 5


def test_accents_are_composed_and_unknown_characters_are_left_out():
    assert lettering.printable("ga\u030asefod\n稲") == "gåsefod …"


def test_six_and_nine_show_which_way_up_they_go():
    numerals = [coded_strips(BoxLabel(n, ""), STUDY, BOX)[0].texts[0].text for n in (6, 9, 68, 26)]
    assert numerals == ["6.", "9.", "68.", "26"]


@given(
    number=st.integers(1, 9999) | st.just(9942),
    species=st.text(max_size=200) | st.just("W" * 300) | st.just("Beta vulgaris " * 30),
    length=st.floats(125, 900),
    width=st.floats(101, 900),
    rim=st.floats(8, 50),
    paper=st.sampled_from(["a4", "letter"]),
)
def test_strips_fit_rim_and_sheet_and_text_keeps_clear_of_bars(
    number, species, length, width, rim, paper
):
    box = BoxSettings(length_mm=length, width_mm=min(length, width), rim_mm=rim)
    labels = [BoxLabel(number, species)] * 3
    assert labels_pdf(labels, STUDY, species, box, paper).startswith(b"%PDF")
    pages = arrange(labels, STUDY, box, paper)
    assert pages[0][0].strip.barcode_lefts_mm
    for placed, side in zip(pages[0], [length] * 2 + [box.width_mm] * 2, strict=False):
        assert placed.strip.height_mm < rim
        assert placed.strip.length_mm < side - rim
    for placed in (placed for page in pages for placed in page):
        strip = placed.strip
        assert placed.left_mm >= MARGIN_MM
        assert placed.top_mm + strip.height_mm <= PAPER_MM[paper][1] - MARGIN_MM + 1e-6
        quiet = QUIET_MODULES * strip.barcode.module_mm
        end = min([left - quiet for left in strip.barcode_lefts_mm], default=strip.length_mm)
        for text in strip.texts:
            assert text.left_mm + lettering.width_mm(text.text, text.size_mm) <= end + 1e-6
            assert 0.7 * text.size_mm <= text.baseline_mm <= strip.height_mm


def test_the_simulator_draws_the_strip_that_is_printed():
    labels = [BoxLabel(41, "Small-flowered Cranesbill")]
    pdf = labels_pdf(labels, STUDY, "", BOX, "a4")
    for placed, printed in render_strips(pdf, arrange(labels, STUDY, BOX, "a4"), 10):
        drawn = print_strip(placed.strip, 10).pixels
        # PDFium stretches a sheet to whole pixels, which moves an edge by up to one.
        for one, other in ((drawn, printed), (printed, drawn)):
            assert np.mean((one < 64) & (cv2.erode(other, None) > 192)) < 0.001


def test_a_strip_with_another_boxs_barcode_is_caught():
    labels = [BoxLabel(1, "Maize"), BoxLabel(2, "Maize")]
    pdf = labels_pdf([labels[0], BoxLabel(3, "Maize")], STUDY, "", BOX, "a4")
    with pytest.raises(RigError, match="box 2 did not read back"):
        proofread(pdf, arrange(labels, STUDY, BOX, "a4"), STUDY)


def test_a_misdrawn_sheet_is_never_returned(monkeypatch):
    monkeypatch.setattr(sheet, "_bars", lambda strip: "0 0 90 1 re f")
    with pytest.raises(RigError, match="box 1 did not read back"):
        labels_pdf(AARHUS[:1], STUDY, "", BOX, "a4")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": []}, "0 boxes"),
        ({"labels": [BoxLabel(0, "")]}, "Box 0"),
        ({"labels": [BoxLabel(10_000, "")]}, "Box 10000"),
        ({"study_code": "0123"}, "study code"),
        ({"paper": "a3"}, "a4 or letter"),
        ({"box": BoxSettings(length_mm=60, width_mm=60)}, "no room for a label"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    usual = {"labels": AARHUS[:1], "study_code": STUDY, "study_name": "", "box": BOX, "paper": "a4"}
    with pytest.raises(BadInput, match=message):
        labels_pdf(**usual | change)


def test_threads_get_the_same_bytes():
    with ThreadPoolExecutor(4) as pool:
        pdfs = set(pool.map(lambda _: labels_pdf(AARHUS[:6], STUDY, "", BOX, "a4"), range(8)))
    assert len(pdfs) == 1


def test_labels_need_no_libzbar():
    script = (
        "import sys; sys.modules['pyzbar'] = None\n"
        "from rig.labels.sheet import BoxLabel, labels_pdf\n"
        "from rig.protocol.settings import BoxSettings\n"
        "print(labels_pdf([BoxLabel(1, 'Maize')], '4821', '', BoxSettings(), 'a4')[:4])"
    )
    assert b"%PDF" in subprocess.check_output([sys.executable, "-c", script])
