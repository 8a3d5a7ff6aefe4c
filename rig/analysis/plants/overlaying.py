"""Laying a person's outlines over the plants that the machine found."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rig.analysis.plants.days import IdentityDoubt, PlantIdentity
from rig.analysis.plants.drawn import NO_PLANT, Drawn, Redrawing
from rig.analysis.plants.tracking import Followed, Tracker, Visit
from rig.vision.plants.look import shared_px
from rig.vision.plants.types import Plant

FRINGE = 0.3  # of a plant: if no more is left beside the person's outlines, it was one of them
SAME_PLANT = 0.7  # the share of each of two masks that lies in the other


def overlay(
    plants: Sequence[Followed],
    edit: Redrawing,
    followed: Callable[[Drawn], int | None],
    tracker: Tracker,
    visit: Visit,
) -> list[Followed]:
    """`followed` gives the number that a drawn plant has in an earlier photo."""
    shapes = [visit.look.plant(each.mask, each.bbox[:2]) for each in edit]
    taken = {n for _, who in plants for n in (who.number, *who.merged_with)}
    taken |= {each.number for each in edit}
    spare, drawn = tracker.unused_numbers(taken), dict[int, Followed]()
    named = [followed(each) for each in edit]
    for each, shape, number in zip(edit, shapes, named, strict=True):
        if each.number == NO_PLANT:
            continue
        same = next((who for other, who in plants if _same(shape, other)), None)
        if not number:
            known = same and each.unnamed and same.number in tracker.tracks
            number = same.number if same and known and same.number not in named else each.number
            if number == each.number and (number in tracker.tracks or number in named):
                number = same.number if same and same.number not in named else next(spare)
        number = next(spare) if number in drawn else number
        stem = same.stem if same else tracker.stem_of(None, shape, visit)
        drawn[number] = Followed(shape, PlantIdentity(number, stem=stem, origin=each.origin))
    others, vacant = [], []
    for shape, who in plants:
        if not any(shared_px(shape, each) for each in shapes):
            others.append(Followed(shape, who))
        elif who.number not in drawn:
            left = visit.look.without(shape, shapes)
            if left and left.area_px > FRINGE * shape.area_px:
                others.append(Followed(left, who))
            else:
                vacant.append(who.number)
    for index, (shape, who) in enumerate(others):
        who = replace(who, merged_with=tuple(n for n in who.merged_with if n not in drawn))
        if who.number in drawn:  # a person has shown that plant to be elsewhere
            doubt = IdentityDoubt.MOVED if who.number in tracker.tracks else who.doubt
            who = replace(who, number=vacant.pop() if vacant else next(spare), doubt=doubt)
        others[index] = Followed(shape, who)
    return [*others, *drawn.values()]


def _same(one: Plant, other: Plant) -> bool:
    return shared_px(one, other) >= SAME_PLANT * max(one.area_px, other.area_px)
