"""What a person does in the editor. Importing this does not load OpenCV."""

from dataclasses import dataclass
from enum import StrEnum

from rig.protocol.facts import Point

MAX_POINTS = 2000
MAX_BRUSH_PX = 500
MAX_NUMBER = 65_535


class Tool(StrEnum):
    SPLIT = "split"  # a point on each of the plants within one outline
    CUT = "cut"  # a line between two plants
    JOIN = "join"  # a point on each outline; the first keeps its number
    MOVE = "move"  # a point on a leaf, and one on the plant that it belongs to
    ADD = "add"  # a point on a plant that was missed
    PAINT = "paint"  # a stroke that starts on its plant, or else makes a new one
    ERASE = "erase"  # a stroke
    NUMBER = "number"  # `plant` is the one that had `number` before
    CONFIRM = "confirm"  # `plant` is right as it is


@dataclass(frozen=True)
class Gesture:
    tool: Tool
    points: tuple[Point, ...] = ()  # in the photo's stored pixels
    radius_px: int = 10  # of the brush
    plant: int | None = None
    number: int | None = None
