"""Whether the camera did what the protocol asks. EXIF is the proof: a body can ignore a setting."""

import math
from collections.abc import Iterator
from fractions import Fraction

from rig.protocol.facts import Exif, PhotoFacts
from rig.protocol.problems import Problem, rejects
from rig.protocol.profiles import same_model
from rig.protocol.settings import CameraSettings, Settings

# Under the 6 % between neighbouring third and half stops, such as f/6.7 and f/7.1.
TOLERANCE = 0.03
SETTING_CODES = frozenset(
    {"wrong_iso", "wrong_shutter", "wrong_aperture", "wrong_size", "no_flash", "adobe_rgb"}
)


def missing_exposure(exif: Exif) -> list[str]:
    recorded = {
        "ISO": exif.iso,
        "shutter speed": exif.exposure_s,
        "aperture": exif.f_number,
        "flash": exif.flash_fired,
        "focal length": exif.focal_length_mm,
    }
    return [name for name, value in recorded.items() if value is None]


def exposure_problems(facts: PhotoFacts, settings: Settings) -> Iterator[Problem]:
    if settings.picture.check_exposure:
        yield from _light_problems(facts.exif, settings.camera)
    yield from _frame_problems(facts, settings)


def _light_problems(exif: Exif, camera: CameraSettings) -> Iterator[Problem]:
    if missing := missing_exposure(exif):
        yield rejects(
            "no_exif",
            f"The photo does not record its {', '.join(missing)}. "
            "Use the camera's original file, or accept it with a reason.",
        )
    if exif.iso and _differs(exif.iso, camera.iso):
        yield rejects("wrong_iso", _set_and_retake(f"ISO {exif.iso}", f"ISO {camera.iso}"))
    if exif.exposure_s and _differs(exif.exposure_s, float(camera.exposure_s)):
        actual, wanted = shutter_text(exif.exposure_s), camera.shutter
        yield rejects("wrong_shutter", _set_and_retake(f"{actual} s", f"{wanted} s"))
    if exif.f_number and _differs(exif.f_number, camera.aperture):
        actual, wanted = f"f/{exif.f_number:g}", f"f/{camera.aperture:g}"
        yield rejects("wrong_aperture", _set_and_retake(actual, wanted))
    if exif.flash_fired is False and camera.flash:
        yield rejects("no_flash", "The flash did not fire. Lift it by hand, and press again.")
    if exif.flash_fired and not camera.flash:
        yield rejects("unwanted_flash", "The flash fired. Fold it down, and press again.")


def _frame_problems(facts: PhotoFacts, settings: Settings) -> Iterator[Problem]:
    exif, optics = facts.exif, settings.optics
    lens_mm = exif.focal_length_mm if settings.camera.model else None
    if lens_mm and _differs(lens_mm, optics.focal_length_mm):
        yield rejects(
            "wrong_focal_length",
            f"The lens was at {lens_mm:g} mm, not {optics.focal_length_mm:g} mm. "
            "Fit the right lens, and press again.",
        )
    if exif.adobe_rgb:
        yield rejects(
            "adobe_rgb",
            "The photo is in Adobe RGB, which shifts every colour. Set the camera's colour space "
            "to sRGB, and press again.",
        )
    if {facts.width_px, facts.height_px} != {optics.image_width_px, optics.image_height_px}:
        yield rejects(
            "wrong_size",
            f"The photo is {facts.width_px} × {facts.height_px} px, not {optics.image_width_px} × "
            f"{optics.image_height_px}. {_size_remedy(facts, settings)}",
        )


def _size_remedy(facts: PhotoFacts, settings: Settings) -> str:
    taken_by, optics = facts.exif.camera, settings.optics
    if taken_by and not same_model(taken_by, settings.camera.model):
        return other_camera(taken_by, settings.camera.model)
    short, long = sorted((facts.width_px, facts.height_px))
    if _differs(long / short, optics.image_width_px / optics.image_height_px):
        return "Set the camera's aspect ratio back to the study's, and press again."
    return "Set Quality to large fine JPEG, and press again."


def other_camera(found: str, wanted: str) -> str:
    return (
        f"The study is set up for {f'a {wanted}' if wanted else 'another camera'}, and this is a "
        f"{found}. To use it, adopt it on the page Test shot."
    )


def shutter_text(exposure_s: float) -> str:
    return (
        str(Fraction(1, round(1 / exposure_s))) if exposure_s < 0.3 else f"{round(exposure_s, 2):g}"
    )


def _differs(actual: float, wanted: float) -> bool:
    return not math.isclose(actual, wanted, rel_tol=TOLERANCE)


def _set_and_retake(actual: str, wanted: str) -> str:
    return f"Taken at {actual}, not {wanted}. Set {wanted} on the camera, and press again."
