"""Colour casts. A white is the red, green and blue of a photo's rim and labels, from 0 to 255."""

Colour = tuple[float, float, float]

# Real Aarhus photos show rim and labels a little blue, as paper is. Balanced to this white, they
# stay as the published classifier knows them.
TRUE_WHITE = (163.0, 165.5, 169.5)
NO_CORRECTION = (1.0, 1.0, 1.0)
CLIPPED = 250
_LUMA = (0.299, 0.587, 0.114)


def gains_for(white: Colour, wanted: Colour = TRUE_WHITE) -> Colour:
    """What to multiply each channel by, to give `white` the wanted tint at its own brightness."""
    level = _brightness(white) / _brightness(wanted)
    red, green, blue = (level * to / now for now, to in zip(white, wanted, strict=True))
    return red, green, blue


def _brightness(colour: Colour) -> float:
    return sum(share * level for share, level in zip(_LUMA, colour, strict=True))
