"""Colour casts. A white is the red, green and blue of a photo's rim and labels, from 0 to 255."""

Colour = tuple[float, float, float]

# Real Aarhus photos show rim and labels a little blue, as paper is. Balanced to this white, they
# stay as the published classifier knows them.
TRUE_WHITE = (163.0, 165.5, 169.5)
NO_CORRECTION = (1.0, 1.0, 1.0)
CLIPPED = 250
PLAINLY_WHITE_PERCENT = 10  # rims and papers differ by nearly this much
_LUMA = (0.299, 0.587, 0.114)


def gains_for(white: Colour, wanted: Colour = TRUE_WHITE) -> Colour:
    """What to multiply each channel by, to give `white` the wanted tint at its own brightness."""
    level = brightness(white) / brightness(wanted)
    red, green, blue = (level * to / now for now, to in zip(white, wanted, strict=True))
    return red, green, blue


def cast_percent(white: Colour, wanted: Colour = TRUE_WHITE) -> float:
    """How far the strongest channel is over the weakest."""
    gains = gains_for(white, wanted)
    return 100 * (max(gains) / min(gains) - 1)


def tint_name(white: Colour, wanted: Colour = TRUE_WHITE) -> str:
    red, green, blue = (1 / gain for gain in gains_for(white, wanted))
    tints = {"orange": red / blue, "blue": blue / red}
    greener = green / (red * blue) ** 0.5
    tints |= {"green": greener, "pink": 1 / greener}
    return max(tints, key=tints.__getitem__)


def brightness(colour: Colour) -> float:
    return sum(share * level for share, level in zip(_LUMA, colour, strict=True))
