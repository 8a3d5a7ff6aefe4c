"""Round plants on plain ground, in a box that never moves."""

from datetime import timedelta
from unittest.mock import patch

import cv2
import numpy as np

from rig.analysis.pipeline.jobs import DayJob, PhotoJob, Recipe
from rig.analysis.plants import tracking
from rig.analysis.plants.following import Material
from rig.vision.plants.finding import find_plants
from rig.vision.plants.look import look_at
from rig.vision.plants.method import Method
from rig.vision.plants.registration import Move
from rig.vision.plants.segmenter import Segmenter
from tests.analysis.series import START
from tests.kit import SMALL

DISC_SCALE = 3
EXGR = Segmenter(Method.EXGR)
GREENS = ((60, 110, 30), (50, 85, 42), (85, 135, 30))


def disc_picture(discs):
    """Each is x, y and radius in mm. Later ones lie on top."""
    rgb = np.full((160 * DISC_SCALE, 200 * DISC_SCALE, 3), (90, 70, 50), np.uint8)
    for index, disc in enumerate(discs):
        x, y, radius = (round(DISC_SCALE * mm) for mm in disc)
        cv2.circle(rgb, (x, y), radius, GREENS[index % 3], cv2.FILLED)
    return rgb


def follow_discs(follower, day, discs):
    rgb = disc_picture(discs)
    found = find_plants(rgb, SMALL, EXGR, px_per_mm=DISC_SCALE)
    material = Material(lambda: found, lambda: None, lambda: look_at(rgb, found, DISC_SCALE))
    photo = PhotoJob("", "", DISC_SCALE, None, Recipe(SMALL, EXGR))
    with patch.object(tracking, "register", return_value=Move()):
        return follower.follow(DayJob(photo, day, START + timedelta(day)), material, None)[0]
