"""A new study takes on the body that is plugged in, if we know its picture size."""

from sqlmodel import select

from rig.base.errors import BadInput
from rig.protocol.profiles import EOS_600D, profile_of
from rig.protocol.settings import Settings
from rig.protocol.settings_checks import Changes
from rig.study.db.models import Capture
from rig.study.folder import StudyFolder
from rig.study.settings_changes import change_settings


def body_changes(settings: Settings, model: str) -> Changes:
    """Empty unless the settings are still the 600D's, and this is another listed body."""
    optics, profile = settings.optics, profile_of(model)
    untouched = (
        profile_of(settings.camera.model) is EOS_600D
        and (optics.image_width_px, optics.image_height_px) == EOS_600D.picture_px
    )
    if not (untouched and profile.picture_px and profile.sensor_mm) or profile is EOS_600D:
        return {}
    keys = ("image_width_px", "image_height_px", "sensor_width_mm", "sensor_height_mm")
    values = (*profile.picture_px, *profile.sensor_mm)
    return {"camera": {"model": model}, "optics": dict(zip(keys, values, strict=True))}


def adopt_first_camera(study: StudyFolder, model: str) -> bool:
    """Once there are photos, a change of camera is for a person to make."""
    try:
        changes = body_changes(study.settings, model)
    except BadInput:  # a broken rig.toml is reported as such
        return False
    if not changes:
        return False
    with study.read() as db:
        if db.exec(select(Capture.id).limit(1)).first():
            return False
    change_settings(study, changes)
    return True
