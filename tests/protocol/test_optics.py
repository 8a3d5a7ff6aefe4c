import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.base.errors import BadInput
from rig.protocol.optics import compute_optics
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import changed_settings


def rig_with(aperture=7.1, **optics):
    return changed_settings(
        Settings(), {"optics": optics, "camera": {"aperture": aperture}}, "test"
    )


@pytest.mark.parametrize(
    ("distance", "near", "far", "depth", "scale"),
    [(1100, 1041.17, 1166.26, 125.09, 10.567), (1150, 1085.73, 1222.78, 137.05, 10.107)],
)
def test_figures_equal_the_papers(distance, near, far, depth, scale):
    optics = compute_optics(rig_with(distance_mm=distance))
    assert (optics.near_mm, optics.far_mm, optics.depth_of_field_mm) == pytest.approx(
        (near, far, depth), abs=0.01
    )
    assert optics.px_per_mm == pytest.approx(scale, abs=0.001)
    assert optics.hyperfocal_mm == pytest.approx(18532.25, abs=0.01)
    assert (optics.view_angle_wide_deg, optics.view_angle_high_deg) == pytest.approx(
        (25.14, 16.95), abs=0.01
    )


def test_focused_on_the_soil_only_low_plants_are_sharp():
    optics = compute_optics(Settings())
    assert round(optics.sharp_height_mm) == 59
    assert not optics.plants_sharp
    assert round(optics.best_focus_mm) == 1048


def test_far_limit_is_infinite_from_the_hyperfocal_distance_on():
    optics = compute_optics(rig_with(distance_mm=20_000))
    assert optics.far_mm is None
    assert optics.depth_of_field_mm is None


def test_a_box_too_near_does_not_fit():
    assert compute_optics(rig_with(distance_mm=720)).box_fits
    assert not compute_optics(rig_with(distance_mm=710)).box_fits


@pytest.mark.parametrize("focus", [0, -5, 50, float("nan"), float("inf")])
def test_an_impossible_focus_is_refused(focus):
    with pytest.raises(BadInput, match="focus"):
        compute_optics(Settings(), focus)


@given(st.floats(600, 3000), st.floats(1, 200))
def test_following_the_advice_holds_every_plant(distance, height):
    values = {"distance_mm": distance, "plant_height_mm": height}
    advice = compute_optics(rig_with(**values))
    if stop := advice.aperture_at_best_focus:
        assert compute_optics(rig_with(stop, **values), advice.best_focus_mm).plants_sharp
    if stop := advice.aperture_at_this_focus:
        assert compute_optics(rig_with(stop, **values)).plants_sharp
