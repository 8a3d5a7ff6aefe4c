"""From a gesture on a photo to the whole outlines of the plants that it changes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from rig.analysis.plants.days import Day, Shapes
from rig.analysis.plants.gestures import MAX_BRUSH_PX, MAX_POINTS, Gesture, Tool
from rig.analysis.plants.spots import REACH_MM, plant_at
from rig.base.errors import BadInput, NotFound
from rig.vision.plants import tools
from rig.vision.plants.look import Miniature, shared_px
from rig.vision.plants.registration import Move, Points, as_points
from rig.vision.plants.types import Plant

LEAST_POINTS = {
    Tool.SPLIT: 2,
    Tool.CUT: 2,
    Tool.JOIN: 2,
    Tool.MOVE: 2,
    Tool.NUMBER: 0,
    Tool.CONFIRM: 0,
}
MOST_SPLIT = 30
CRUMB_MM2 = 1.0  # what a brush leaves of a plant is none


@dataclass
class Redrawn:
    summary: str  # with {} in place of the photo
    plants: Mapping[int, Plant] = field(default_factory=dict)
    cleared: Plant | None = None


class Sketch:
    """A photo's plants as they stand."""

    def __init__(self, day: Day, shapes: Shapes, look: Miniature, spare: Iterator[int]) -> None:
        self.identities = {seen.identity.number: seen.identity for seen in day.plants}
        self.plants = dict(zip(self.identities, shapes.found.plants, strict=True))
        self._look, self._spare, self._pose = look, spare, Move(*day.pose)

    def after(self, gesture: Gesture) -> Redrawn:
        points = self._points(gesture)
        match gesture.tool:
            case Tool.SPLIT:
                return self._split(points)
            case Tool.CUT:
                return self._cut(points)
            case Tool.JOIN:
                return self._join(points)
            case Tool.MOVE:
                return self._move(points[0], points[1])
            case Tool.ADD:
                return self._add(points[0])
            case Tool.PAINT:
                return self._paint(points, gesture.radius_px)
            case Tool.ERASE:
                return self._erase(tools.stroke_along(points, gesture.radius_px, self._look))
        if (plant := gesture.plant) is None or plant not in self.plants:
            raise NotFound(f"The photo shows no plant {plant or 'of that number'}. Check it.")
        if gesture.tool is Tool.CONFIRM:
            return Redrawn(f"Found plant {plant} of {{}} right.", {plant: self.plants[plant]})
        summary = f"Gave plant {plant} of {{}} the number {gesture.number}."
        return Redrawn(summary, {gesture.number or plant: self.plants[plant]})

    def _points(self, gesture: Gesture) -> Points:
        least, points = LEAST_POINTS.get(gesture.tool, 1), np.reshape(gesture.points, (-1, 2))
        if not least <= len(points) <= MAX_POINTS:
            raise BadInput(f"That tool takes from {least} to {MAX_POINTS} points. Try again.")
        if not ((points >= 0) & (points <= np.subtract(self._look.frame, 1))).all():
            raise BadInput("A point lies outside the photo. Keep within it.")
        if not 1 <= gesture.radius_px <= MAX_BRUSH_PX:
            raise BadInput(f"The brush's radius must be from 1 to {MAX_BRUSH_PX} px. Change it.")
        return as_points(points)

    def _near(self, point: complex) -> int | None:
        reach = REACH_MM * self._look.px_per_mm
        index = plant_at(list(self.plants.values()), round(point.real), round(point.imag), reach)
        return None if index is None else list(self.plants)[index]

    def _at(self, point: complex) -> int:
        if (number := self._near(point)) is None:
            raise BadInput("A click was on no plant. Click within the outlines.")
        return number

    def _split(self, clicks: Points) -> Redrawn:
        if len(clicks) > MOST_SPLIT:
            raise BadInput(f"An outline is split in {MOST_SPLIT} at most. Do it in steps.")
        number, *others = set(map(self._at, clicks))
        if others:
            raise BadInput("Those plants are apart already. Click within one outline.")
        pieces = tools.split_at(self.plants[number], clicks, self._look)
        if len(pieces) < 2:
            raise BadInput("The clicks are too close together. Click the middle of each plant.")
        return self._parted(number, pieces)

    def _cut(self, line: Points) -> Redrawn:
        stroke = tools.stroke_along(line, round(REACH_MM * self._look.px_per_mm), self._look)
        crossed = {number: shared_px(stroke, plant) for number, plant in self.plants.items()}
        for number in sorted(filter(crossed.get, crossed), key=crossed.__getitem__, reverse=True):
            if len(pieces := tools.cut_along(self.plants[number], line, self._look)) == 2:
                return self._parted(number, pieces)
        raise BadInput("The line parts no plant. Draw it right across, from ground to ground.")

    def _parted(self, number: int, pieces: list[Plant]) -> Redrawn:
        numbers = [number, *self.identities[number].merged_with][: len(pieces)]
        numbers += [next(self._spare) for _ in pieces[len(numbers) :]]
        pieces.sort(key=lambda piece: -piece.area_px)
        summary = f"Split plant {number} of {{}} into {_listed(numbers)}."
        return Redrawn(summary, dict(zip(numbers, pieces, strict=True)))

    def _join(self, clicks: Points) -> Redrawn:
        numbers = list(dict.fromkeys(map(self._at, clicks)))
        if len(numbers) < 2:
            raise BadInput("That is one plant already. Click two different ones.")
        whole = self._look.united([self.plants[number] for number in numbers])
        return Redrawn(f"Joined {_listed(numbers)} of {{}}.", {numbers[0]: whole})

    def _move(self, click: complex, to: complex) -> Redrawn:
        giver, taker = self._at(click), self._at(to)
        if giver == taker:
            raise BadInput(f"That leaf is plant {giver}'s already. Click its true plant second.")
        stem = complex(self._pose.back(np.array(self.identities[giver].stem[0])))
        leaf = tools.leaf_at(self.plants[giver], click, stem, self._look)
        summary = f"Moved a leaf from plant {giver} to plant {taker} of {{}}."
        return Redrawn(summary, self._given(leaf, taker))

    def _add(self, click: complex) -> Redrawn:
        flood = tools.flooded_from(click, self._look)
        if not (plant := flood and self._look.without(flood, list(self.plants.values()))):
            raise BadInput("No new plant stands out from the ground there. Paint it instead.")
        number = next(self._spare)
        return Redrawn(f"Added plant {number} to {{}}.", {number: plant})

    def _paint(self, line: Points, radius: int) -> Redrawn:
        number = self._near(line[0]) or next(self._spare)
        stroke = tools.stroke_along(line, radius, self._look)
        return Redrawn(f"Painted plant {number} of {{}}.", self._given(stroke, number))

    def _erase(self, stroke: Plant) -> Redrawn:
        hit = [number for number, plant in self.plants.items() if shared_px(stroke, plant)]
        if not hit:
            raise BadInput("The stroke touched no plant. Draw over what is no plant.")
        return Redrawn(f"Erased from {_listed(hit)} of {{}}.", self._less(stroke), stroke)

    def _given(self, piece: Plant, number: int) -> dict[int, Plant]:
        own = [self.plants[number]] if number in self.plants else []
        return self._less(piece) | {number: self._look.united([*own, piece])}

    def _less(self, piece: Plant) -> dict[int, Plant]:
        hit = {number: plant for number, plant in self.plants.items() if shared_px(piece, plant)}
        left = {number: self._look.without(plant, [piece]) for number, plant in hit.items()}
        least = CRUMB_MM2 * self._look.px_per_mm**2
        return {number: rest for number, rest in left.items() if rest and rest.area_px >= least}


def _listed(numbers: list[int]) -> str:
    *first, last = map(str, numbers)
    return f"plants {', '.join(first)} and {last}" if first else f"plant {last}"
