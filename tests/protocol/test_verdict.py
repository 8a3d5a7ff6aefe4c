from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.protocol.facts import Exif, Symbol
from rig.protocol.filing import Roster
from rig.protocol.payload import Label, encode_payload, parse_label
from rig.protocol.verdict import judge, own_state
from tests.kit import SMALL, codes, good_facts

ROSTER = Roster(range(1, 57), "4711", coded_boxes={9})


def coded(box, study="4711"):
    return encode_payload(study, box)


def verdict(facts, scanned=None):
    filing = judge(facts, SMALL, ROSTER, scanned)
    return filing.box, own_state(filing.box, filing.problems), codes(filing)


@given(st.integers(1000, 9999), st.integers(1, 9999), st.integers(0, 9), st.integers(1, 9))
def test_a_payload_reads_back_and_no_wrong_digit_passes(study, box, place, step):
    payload = encode_payload(str(study), box)
    assert parse_label(payload) == Label(box, str(study))
    wrong = str((int(payload[place]) + step) % 10)
    assert parse_label(payload[:place] + wrong + payload[place + 1 :]) is None


@pytest.mark.parametrize(
    ("labels", "scanned", "expected"),
    [
        (["07"], None, (7, "accepted", [])),
        ([coded(7), "07", "some parcel"], None, (7, "accepted", [])),
        ([], None, (None, "unfiled", ["no_label"])),
        (["57"], None, (None, "unfiled", ["unknown_box"])),
        (["07", "08"], None, (None, "unfiled", ["two_boxes"])),
        (["07", "99"], None, (None, "unfiled", ["two_boxes"])),
        ([coded(7), "08"], None, (None, "unfiled", ["two_boxes"])),
        ([coded(7, "1234")], None, (None, "unfiled", ["other_study"])),
        ([coded(7), coded(7, "1234")], None, (None, "unfiled", ["other_study"])),
        (["09"], None, (None, "unfiled", ["retired_label"])),
        (["09", coded(9)], None, (9, "accepted", [])),
        ([], 7, (7, "accepted", ["filed_by_scan"])),
        (["07"], 7, (7, "accepted", [])),
        (["08"], 7, (None, "unfiled", ["scan_mismatch"])),
        ([coded(7, "1234")], 7, (None, "unfiled", ["other_study"])),
    ],
)
def test_filing(labels, scanned, expected):
    assert verdict(good_facts(*labels), scanned) == expected


@pytest.mark.parametrize("decoders", [(True, False), (False, True)])
def test_one_decoder_is_enough_only_for_a_label_with_a_check(decoders):
    assert verdict(good_facts(symbols=(Symbol("07", *decoders),)))[0] is None
    assert verdict(good_facts(symbols=(Symbol(coded(7), *decoders),)))[0] == 7


def test_without_libzbar_a_bare_number_is_never_filed_but_still_contradicts():
    facts = good_facts(symbols=(Symbol("07", False, True),), zbar_available=False)
    assert verdict(facts) == (None, "unfiled", ["zbar_missing"])
    assert verdict(facts, scanned=8) == (None, "unfiled", ["scan_mismatch"])
    both = replace(facts, symbols=(*facts.symbols, Symbol(coded(8), False, True)))
    assert verdict(both) == (None, "unfiled", ["two_boxes"])


@pytest.mark.parametrize(
    ("change", "code", "shown"),
    [
        ({"iso": 400}, "wrong_iso", "ISO 400, not ISO 100"),
        ({"exposure_s": 1 / 50}, "wrong_shutter", "1/50 s, not 1/60 s"),
        ({"f_number": 6.7}, "wrong_aperture", "f/6.7, not f/7.1"),
        ({"flash_fired": False}, "no_flash", "Lift it by hand"),
        ({"focal_length_mm": 33}, "wrong_focal_length", "33 mm, not 50 mm"),
        ({"iso": None}, "no_exif", "ISO"),
    ],
)
def test_exif_must_show_the_protocol(change, code, shown):
    facts = good_facts("07")
    filing = judge(replace(facts, exif=replace(facts.exif, **change)), SMALL, ROSTER)
    assert (filing.box, own_state(filing.box, filing.problems)) == (7, "rejected")
    assert codes(filing) == [code]
    assert shown in filing.problems[0].message


def test_unfiled_wins_over_rejected_but_an_empty_rig_is_rejected():
    assert verdict(good_facts(exif=Exif(), width_px=99))[1:] == (
        "unfiled",
        ["no_label", "no_exif", "wrong_size"],
    )
    assert verdict(good_facts(rig_empty=True, box=None)) == (None, "rejected", ["no_box"])
