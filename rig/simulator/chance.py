"""Random numbers that depend only on what they are for, in any process."""

from hashlib import sha256

import numpy as np

from rig.simulator.scene import Scene


def chance(*purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(sha256(repr(purpose).encode()).digest()[:8]))


def placement_chance(purpose: str, scene: Scene) -> np.random.Generator:
    """For what differs each time that a box is put down."""
    return chance(purpose, scene.placement, scene.tray.number if scene.tray else 0)
