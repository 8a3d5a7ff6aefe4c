import subprocess
import sys

import cv2
import numpy as np
import pytest

from rig.protocol.facts import Symbol
from rig.protocol.payload import encode_payload
from rig.protocol.settings import Settings
from rig.simulator.scene import Scene, Tray
from rig.vision.checks.inspection import inspect_photo
from tests.vision.pictures import (
    PX_PER_MM,
    SMALL,
    encoded,
    frame,
    on_paper,
    pixels,
    sticker,
    stuck,
    verdict,
)

KINDS = ["aarhus", "coded", "code128", "qr"]
BOX_7 = Scene(Tray(7), angle_deg=3)
UNLABELLED = Scene(Tray(7, label="none"), angle_deg=3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("angle", [0, 17, 135, 262])
def test_strips_are_read_at_any_angle_under_leaves(kind, angle):
    scene = Scene(Tray(35, label=kind), angle_deg=angle, leaves_over_rim=25)
    text = encode_payload("1000", 35) if kind == "coded" else "35"
    assert Symbol(text, True, True) in inspect_photo(frame(scene), SMALL).symbols
    assert verdict(frame(scene))[0] == 35


@pytest.mark.parametrize("kind", KINDS)
def test_one_strip_of_another_box_leaves_the_photo_unfiled(kind):
    assert verdict(frame(Scene(Tray(7, label=kind), stray_label=8))) == (None, ["two_boxes"])


@pytest.mark.parametrize(("kind", "module_mm"), [("Code128", 0.7), ("QRCode", 1), ("QRCode", 3)])
@pytest.mark.parametrize(("at", "angle"), [((800, 600), 52), ((190, 500), 0), ((1500, 900), 110)])
def test_a_sticker_counts_anywhere_in_the_frame(kind, module_mm, at, angle):
    label = sticker("42", kind, module_mm * PX_PER_MM)
    assert verdict(stuck(pixels(UNLABELLED), label, at, angle)) == (42, [])
    assert verdict(stuck(pixels(BOX_7), label, at, angle)) == (None, ["two_boxes"])


def test_a_fine_sticker_counts_in_a_full_size_frame():
    full = Settings()
    photo = pixels(BOX_7, full)
    assert verdict(photo, full) == (7, [])
    for kind, module_mm in (("Code128", 0.33), ("QRCode", 0.5)):
        label = sticker("42", kind, module_mm * full.optics.px_per_mm, 100)
        assert verdict(stuck(photo, label, (2500, 1500), 25), full) == (None, ["two_boxes"])


@pytest.mark.parametrize("kind", ["Code39", "Code128", "QRCode"])
@pytest.mark.parametrize(("module_px", "angle"), [(2.5, 0), (3, 40), (12, 200)])
def test_a_label_is_read_with_no_rig_around_it(kind, module_px, angle):
    assert verdict(on_paper(sticker("55", kind, module_px, 20 * module_px), angle))[0] == 55


def test_a_downsized_frame_is_read_and_passes():
    small = cv2.resize(pixels(BOX_7), (1080, 720), interpolation=cv2.INTER_AREA)
    assert verdict(small, Settings()) == (7, [])


@pytest.mark.parametrize("kind", ["Code39", "Code128"])
def test_a_cut_barcode_never_gives_another_number(kind):
    label = sticker("1234", kind, 3)
    for end in range(60, label.shape[1], 11):
        for part in (label[:, :end], label[:, -end:]):
            facts = inspect_photo(encoded(on_paper(part)), SMALL)
            assert {s.text for s in facts.symbols if s.by_zbar and s.by_zxing} <= {"1234"}


def test_a_barcode_is_read_behind_a_leaf_that_crosses_every_line():
    label = sticker("51", "Code39", 4, 60)
    cv2.line(label, (70, -5), (190, 85), 95, 16)
    assert verdict(on_paper(label))[0] == 51


def covered_repeats(first, second):
    labels = [sticker(text, "Code39", 4, 60) for text in (first, second)]
    labels[0][:, 105:135] = labels[1][:, 160:190] = 95
    return on_paper(np.hstack(labels))


def test_repeats_on_a_strip_fill_each_others_gaps():
    assert verdict(covered_repeats("51", "51"))[0] == 51


def test_different_barcodes_are_not_joined_into_a_third():
    assert verdict(covered_repeats("12", "34"))[0] is None


def test_a_qr_code_with_odd_bytes_is_harmless():
    facts = inspect_photo(encoded(on_paper(sticker("4\x01\x1d2æ", "QRCode", 5))), SMALL)
    assert [(symbol.by_zbar, symbol.by_zxing) for symbol in facts.symbols] == [(False, True)]


def test_without_libzbar_zxing_reads_alone():
    code = """if True:
        import ctypes.util, sys
        ctypes.util.find_library = lambda name: None
        from rig.protocol.settings import Settings
        from rig.vision.checks.inspection import inspect_photo
        facts = inspect_photo(sys.stdin.buffer.read(), Settings())
        print(facts.zbar_available, *facts.symbols)
    """
    run = subprocess.run([sys.executable, "-c", code], input=frame(BOX_7), capture_output=True)
    assert run.stdout.decode().strip() == f"False {Symbol('07', False, True)}"


def test_a_few_lines_that_spell_another_number_do_not_name_the_box():
    label, misread = (sticker(text, "Code39", 4, 60) for text in ("56", "55"))
    label[30:44] = misread[30:44]
    assert verdict(on_paper(label))[0] in (56, None)
