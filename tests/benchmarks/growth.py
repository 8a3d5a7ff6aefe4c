"""How often the intervals hold the truth, and what photos recover of a known effect.

python -m tests.benchmarks.growth
"""

from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from rig.api import Study
from tests.analysis.experiments import TREATMENTS, coverage, photographed

SEEDS = range(1000, 3000)

if __name__ == "__main__":
    for name, treatment in TREATMENTS.items():
        held = coverage(treatment, SEEDS)
        print(name, *(f"{trait} {fmean(h):.1%} of {len(h)}" for trait, h in held.items()), sep="; ")
    for seed, species in enumerate(("Charlock", "Cleavers", "Sugar beet")):
        with TemporaryDirectory() as folder, photographed(Path(folder), seed, species) as study:
            row = Study(study).growth(by="treatment", table="summary")[1]
        print(f"{species}: {row.ratio} ({row.ratio_low} to {row.ratio_high}), day {row.age_days}")
