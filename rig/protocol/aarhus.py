"""The species and boxes of the Aarhus study (Giselsson et al. 2017, arXiv 1711.05458)."""

from typing import NamedTuple


class Species(NamedTuple):
    english: str
    danish: str
    latin: str
    eppo: str  # not from the paper


SPECIES = (
    Species("Maize", "Majs", "Zea mays", "ZEAMX"),
    Species("Common wheat", "Vinterhvede", "Triticum aestivum", "TRZAX"),
    Species("Sugar beet", "Sukkerroe", "Beta vulgaris var. altissima", "BEAVA"),
    Species("Scentless Mayweed", "Lugtløs kamille", "Matricaria perforata", "MATIN"),
    Species("Common Chickweed", "Fuglegræs", "Stellaria media", "STEME"),
    Species("Shepherd's Purse", "Hyrdetaske", "Capsella bursa-pastoris", "CAPBP"),
    Species("Cleavers", "Burresnerre", "Galium aparine", "GALAP"),
    Species("Redshank", "Fersken pileurt", "Polygonum persicaria", "POLPE"),
    Species("Charlock", "Agersennep", "Sinapis arvensis", "SINAR"),
    Species("Fat Hen", "Hvidmelet gåsefod", "Chenopodium album", "CHEAL"),
    Species("Small-flowered Cranesbill", "Liden storkenæb", "Geranium pusillum", "GERPU"),
    Species("Field Pansy", "Agerstedmoder", "Viola arvensis", "VIOAR"),
    Species("Black-grass", "Agerrævehale", "Alopecurus myosuroides", "ALOMY"),
    Species("Loose Silky-bent", "Vindaks", "Apera spica-venti", "APESV"),
)
BOXES_PER_SPECIES = 4
PLAN = {
    index + 1: SPECIES[index // BOXES_PER_SPECIES]
    for index in range(len(SPECIES) * BOXES_PER_SPECIES)
}


_IGNORED = dict.fromkeys(map(ord, "'’‘`´-_"))


def species_key(name: str) -> str:
    """Equal for spellings that differ only in case, spacing, hyphens or apostrophes."""
    return "".join(name.casefold().translate(_IGNORED).split())
