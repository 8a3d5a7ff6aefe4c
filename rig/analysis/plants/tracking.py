"""A lasting number for each plant of a box. Only earlier photos count, so numbers never change.

Each known plant takes its own share of the next photo's finds, and what none explains is new.
Points are complex numbers, in mm within the box's own frame, which is that of its first photo.
"""

import math
import statistics
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, count, repeat
from typing import NamedTuple

import numpy as np

from rig.analysis.plants.days import IdentityDoubt, PlantIdentity
from rig.analysis.plants.drawn import MaskOrigin
from rig.protocol.facts import Point
from rig.protocol.settings import BoxSettings
from rig.vision.picture import Floats
from rig.vision.plants.forecast import Canopy, LeafForecast, Likeness, Stem
from rig.vision.plants.look import Miniature, spread, values_at
from rig.vision.plants.pairs import part_pairs
from rig.vision.plants.parting import Portion, part_finds
from rig.vision.plants.registration import Move, Stones, outline_moves, register
from rig.vision.plants.types import Plant, PlantMap

SWAY_MM = 4.0  # how far a leaf is expected to move between photos
NEAR_MM = 15.0  # a new plant this close to one that vanished may be that one
STILL_THERE = 0.5  # the share of a plant, or of its middle, that must lie on today's plant pixels
LEAST_FIT, SHRUNK_SHARE = 0.25, 0.4
MOST_GROWTH = 3.0  # in length, between two photos
SPECK_MM2, SPECK_SHARE = 3.0, 0.1  # under both, of the photo's mean find, it must grow to count
LEAST_WITNESSES = 4  # plants, where they alone must show how the box was put down
REFERENCES = 3  # earlier photos to try, in case the latest was a poor one
LOOSE_SHARE = 0.3  # of a plant's area: a smaller find within a plant's width of it may be its leaf
EMERGING_DAYS = 7.5  # after a box's first plant
ROOM = 0.3  # of the distance at which plants are sown: a new one comes up no nearer to another
MOST_ROOMS = 2  # what covers the soil of more plants at first sight is a canopy, and no one plant
HALF_APART, HALF_AREA = 0.35, 0.8  # of that distance, and of the usual area: two halves of one
MOST_RISK, RISK_KEPT = 0.04, 0.95  # what a plant got wrong, it hands on to its next day
CLOSED_COVER, HEMMED_IN = 0.7, 0.3  # of the soil, and of a plant's outline


class Followed(NamedTuple):
    shape: Plant
    identity: PlantIdentity


@dataclass(frozen=True, eq=False)
class Visit:
    """One photo, as it lies in its box."""

    found: PlantMap
    canopy: Callable[[], Canopy]  # loaded only when needed
    pose: Move
    registered: bool
    day: float

    @property
    def look(self) -> Miniature:
        return self.canopy().look

    @cached_property
    def area_mm2(self) -> float:
        return sum(map(self.area_of, self.found.plants))

    @property
    def from_box(self) -> Move:
        return self.pose.back.then(self.look.to_photo.back)

    def area_of(self, plant: Plant) -> float:
        return plant.area_px * abs(self.pose.turn) ** 2

    def likeness(self, plant: Plant) -> Likeness:
        return Likeness.of(plant, self.canopy(), self.pose)


@dataclass(eq=False)
class Track:
    """A plant as it was last seen."""

    shape: Plant
    identity: PlantIdentity
    visit: Visit
    proven: bool  # counted at least once; else it may be a speck or a loose leaf
    competes: bool  # for pixels. If not, it gets only a whole find that no other plant explains
    vouched: bool  # a person has once given its outline
    present: bool = True

    @cached_property
    def last(self) -> Likeness:
        return self.visit.likeness(self.shape)

    @property
    def stem(self) -> Stem:
        return Stem(*self.identity.stem)


@dataclass(frozen=True)
class Placed:
    stones: Callable[[], Stones]  # loaded only when needed
    soil: tuple[Point, ...] | None
    pose: Move
    registered: bool


class Tracker:
    def __init__(self, box: BoxSettings) -> None:
        self.tracks: dict[int, Track] = {}
        self._box = box
        self._spacing_mm = math.sqrt(box.soil_mm2 / box.plants_per_box)
        self._earlier: list[Placed] = []
        self._green_on = math.inf

    def place(
        self,
        stones: Callable[[], Stones],
        soil: tuple[Point, ...] | None,
        canopy: Callable[[], Canopy],
        known: tuple[Move, bool] | None,
    ) -> tuple[Move, bool]:
        """The next photo's pose unless it is `known`, and whether the stones tie it to the box."""
        if not self.tracks:  # with no plant to get wrong, the frame can start here
            self._earlier.clear()
            known = known or (Move(1 / canopy().look.px_per_mm + 0j, 0j), True)
        elif self._box.never_moves:
            known = known or (Move(1 / canopy().look.px_per_mm + 0j, 0j), True)
        pose, registered = known or self._register(stones(), canopy())
        self._earlier.append(Placed(stones, soil, pose, registered))
        return pose, registered

    def follow(self, visit: Visit) -> list[Followed]:
        """The photo's plants. It changes nothing until they are remembered."""
        known = [t for t in self.tracks.values() if t.visit.registered or not visit.registered]
        expected = {t: _forecast(t, visit) for t in known if t.present and t.competes}
        there = {t: f for t, f in expected.items() if max(f.support, f.rooted) >= STILL_THERE}
        room_mm = ROOM * self._spacing_mm
        finds, forecasts = visit.found.plants, list(there.values())
        parts = part_finds(
            finds, forecasts, visit.canopy(), early=self._is_early(visit), room_mm=room_mm
        )
        owners = list(there)
        own = {owners[part.owner]: part for part in parts if part.owner is not None}
        missing = [track for track in known if track not in own]
        strangers = []
        for part in (part for part in parts if part.owner is None):
            if track := None if part.cut else _returning(missing, part.shape, visit):
                missing.remove(track)
                own[track] = part
            else:
                strangers.append(part)
        hidden = [t for t in missing if t.proven and t in there and there[t].support > 0.9]
        plants = [self._again(track, part, visit) for track, part in own.items()]
        vanished = [t for t in missing if t.present and t.proven and t not in hidden]
        strangers = part_pairs(strangers, [plant.shape for plant in plants], visit.look, room_mm)
        strangers.sort(key=lambda part: part.shape.bbox[1::-1])
        neighbours = [plant.shape for plant in plants]
        for part, number in zip(strangers, self.unused_numbers(), strict=False):
            plants.append(self._new(number, part, visit, neighbours, vanished))
        return self._doubted(_with_hidden(self._with_halves_doubted(plants), hidden, visit), visit)

    def remember(self, visit: Visit, plants: Sequence[Followed], *, heeded: bool) -> None:
        """A photo that is not registered, or not heeded, changes no plant that better ones show."""
        numbers = {n for _, each in plants for n in (each.number, *each.merged_with)}
        if heeded and any(not identity.provisional for _, identity in plants):
            self._green_on = min(self._green_on, visit.day)
        for shape, identity in plants:
            before = self.tracks.get(identity.number)
            if not before or (heeded and (visit.registered or not before.visit.registered)):
                proven = heeded and not identity.provisional
                likely = heeded and self._is_early(visit) and not _is_speck(shape, visit)
                vouched = identity.origin is not MaskOrigin.MACHINE or bool(
                    before and before.vouched
                )
                self.tracks[identity.number] = Track(
                    shape, identity, visit, proven, proven or likely, vouched
                )
        if heeded and visit.registered:
            for number, track in self.tracks.items():
                track.present = number in numbers

    def unused_numbers(self, taken: Collection[int] = ()) -> Iterator[int]:
        return (n for n in count(1) if n not in self.tracks and n not in taken)

    def stem_of(self, number: int | None, shape: Plant, visit: Visit) -> tuple[complex, float]:
        track = self.tracks.get(number or 0)
        if track and track.stem.settled:
            return track.identity.stem
        now = visit.likeness(shape)
        stem = Stem.guess(now)
        if track:
            stem = track.stem.refined(track.last, now.distances_mm, now.to_box.back)
        return stem.place, stem.within

    def _is_early(self, visit: Visit) -> bool:
        return visit.day - self._green_on <= EMERGING_DAYS

    def _doubted(self, plants: list[Followed], visit: Visit) -> list[Followed]:
        """With the doubts that come of their neighbours, and of the whole photo."""
        closed = (visit.found.green_cover or visit.area_mm2 / self._box.soil_mm2) >= CLOSED_COVER
        look, shapes = visit.look, [shape for shape, _ in plants]
        borders = look.borders(shapes, look.owners(shapes)) if closed else repeat(0.0)
        doubted = []
        for (shape, who), border in zip(plants, borders, strict=False):
            before = self.tracks.get(who.number)
            risk = math.hypot(who.risk, RISK_KEPT * before.identity.risk if before else 0)
            reasons = {
                IdentityDoubt.CANOPY: border >= HEMMED_IN,
                IdentityDoubt.MERGED: bool(who.merged_with),
                IdentityDoubt.UNREGISTERED: not visit.registered,
                IdentityDoubt.OVERLAP: risk > MOST_RISK,
            }
            doubt = next((d for d in IdentityDoubt if d is who.doubt or reasons.get(d)), None)
            doubted.append(Followed(shape, replace(who, doubt=doubt, risk=round(risk, 3))))
        return doubted

    def _with_halves_doubted(self, plants: list[Followed]) -> list[Followed]:
        """Two small plants that stand close may be the seed leaves of one."""
        usual = statistics.median([shape.area_px for shape, _ in plants] or [0])
        small = [who for shape, who in plants if shape.area_px < HALF_AREA * usual]
        vouched = {number for number, track in self.tracks.items() if track.vouched}
        halves = {
            who.number
            for one, other in combinations(small, 2)
            if abs(one.stem[0] - other.stem[0]) < HALF_APART * self._spacing_mm
            for who in (one, other)
            if not who.doubt and who.number not in vouched
        }
        return [
            Followed(
                shape, replace(who, doubt=IdentityDoubt.LOOSE) if who.number in halves else who
            )
            for shape, who in plants
        ]

    def _again(self, track: Track, part: Portion, visit: Visit) -> Followed:
        before, shape = track.identity, part.shape
        provisional = not track.proven and _is_speck(shape, visit)
        doubt: IdentityDoubt | None = None
        if before.doubt is IdentityDoubt.MERGED and not before.merged_with:
            doubt = before.doubt  # time does not part what was one outline from the start
        elif visit.area_of(shape) < SHRUNK_SHARE * track.visit.area_of(track.shape):
            doubt = IdentityDoubt.SHRANK
        elif before.doubt in (IdentityDoubt.SPLIT, IdentityDoubt.LOOSE) and part.cut:
            doubt = before.doubt
        stem = self.stem_of(before.number, shape, visit)
        return Followed(
            shape, PlantIdentity(before.number, (), doubt, provisional, part.risk, stem)
        )

    def _new(
        self, number: int, part: Portion, visit: Visit, others: list[Plant], vanished: list[Track]
    ) -> Followed:
        shape, doubt = part.shape, None
        points = visit.likeness(shape).points if vanished else np.zeros(0, complex)
        if part.several or visit.area_of(shape) > MOST_ROOMS * self._spacing_mm**2:
            doubt = IdentityDoubt.MERGED
        elif any(abs(t.last.points[:, None] - points).min() < NEAR_MM for t in vanished):
            doubt = IdentityDoubt.MOVED
        elif any(_may_belong(shape, other) for other in others):
            doubt = IdentityDoubt.LOOSE
        elif part.cut:
            doubt = IdentityDoubt.SPLIT
        provisional = doubt is IdentityDoubt.LOOSE or _is_speck(shape, visit)
        stem = self.stem_of(number, shape, visit)
        return Followed(shape, PlantIdentity(number, (), doubt, provisional, 0, stem))

    def _register(self, stones: Stones, canopy: Canopy) -> tuple[Move, bool]:
        """A photo that matches only photos that were not registered is not registered either."""
        sure = [photo for photo in self._earlier if photo.registered][-REFERENCES:]
        unsure = [photo for photo in self._earlier[-1:] if not photo.registered]
        for photo in (*reversed(sure), *unsure):
            if move := register(stones, photo.stones()):
                return move.then(photo.pose), photo.registered
        guesses = list(_guesses(stones, self._earlier))
        best = max(guesses, key=lambda guess: sum(self._fits(canopy, guess)))
        return best, stones.featureless and self._plants_prove(canopy, best, guesses)

    def _plants_prove(self, canopy: Canopy, pose: Move, guesses: list[Move]) -> bool:
        """On plain ground: nearly all known plants lie under finds, as in no other pose."""
        if len(self._fits(canopy, pose)) < LEAST_WITNESSES:
            return False

        def share(tried: Move) -> float:
            return float(np.mean(np.array(self._fits(canopy, tried)) >= STILL_THERE))

        turned = [guess for guess in guesses if (guess.turn / pose.turn).real < 0.5]
        shifted = [pose.then(Move(1, NEAR_MM * 1j**quarter)) for quarter in range(4)]
        return share(pose) >= 0.8 and all(share(other) <= 0.5 for other in (*turned, *shifted))

    def _fits(self, canopy: Canopy, pose: Move) -> list[float]:
        """How well each known plant lies under the finds, if the box was put down like this."""
        from_box = pose.back.then(canopy.look.to_photo.back)
        known = (t for t in self.tracks.values() if t.present and t.proven and t.visit.registered)
        return [_fit(values_at(canopy.distances_mm, from_box(t.last.points))) for t in known]


def _guesses(stones: Stones, earlier: list[Placed]) -> Iterator[Move]:
    outlined = next((photo for photo in reversed(earlier) if photo.soil), None)
    if stones.soil and outlined and outlined.soil:
        yield from (move.then(outlined.pose) for move in outline_moves(stones.soil, outlined.soil))
    yield earlier[-1].pose


def _forecast(track: Track, visit: Visit) -> LeafForecast:
    growth = math.sqrt(visit.area_mm2 / (track.visit.area_mm2 or track.visit.area_of(track.shape)))
    return LeafForecast(
        track.last, track.stem, min(growth, MOST_GROWTH), visit.from_box, visit.canopy()
    )


def _fit(distances_mm: Floats) -> float:
    return float(np.exp(-((distances_mm.clip(0, 100) / SWAY_MM) ** 2)).mean())


def _returning(missing: Sequence[Track], shape: Plant, visit: Visit) -> Track | None:
    """The plant that was last seen where this find is."""
    centre = complex(visit.pose(np.array(complex(*shape.centroid))))
    reach = shape.width_px * abs(visit.pose.turn) + NEAR_MM
    near = [track for track in missing if abs(track.stem.place - centre) < reach]
    if not near:
        return None
    now = visit.likeness(shape)
    fits = {t: _fit(values_at(now.distances_mm, now.to_box.back(t.last.points))) for t in near}
    fitting = [t for t, fit in fits.items() if fit >= (LEAST_FIT if t.present else STILL_THERE)]
    return max(fitting, key=lambda t: (t.present, t.proven, fits[t]), default=None)


def _with_hidden(plants: list[Followed], hidden: list[Track], visit: Visit) -> list[Followed]:
    """A plant that others have grown over still counts, with the one that lies on its stem."""
    if hidden and plants:
        owners = spread(visit.look.owners([plant.shape for plant in plants]))
        stems = visit.from_box(np.array([track.stem.place for track in hidden]))
        for track, over in zip(hidden, (values_at(owners, stems) - 1).tolist(), strict=True):
            shape, identity = plants[over]
            under = (*identity.merged_with, track.identity.number)
            plants[over] = Followed(shape, replace(identity, merged_with=under))
    return plants


def _is_speck(plant: Plant, visit: Visit) -> bool:
    mean_mm2 = visit.area_mm2 / max(1, len(visit.found.plants))
    return visit.area_of(plant) < min(SPECK_MM2, SPECK_SHARE * mean_mm2)


def _may_belong(part: Plant, plant: Plant) -> bool:
    """Shoots and stalks can drop out of a mask, which leaves their leaves lying loose."""
    apart = math.dist(part.centroid, plant.centroid)
    return part.area_px < LOOSE_SHARE * plant.area_px and apart < plant.width_px
