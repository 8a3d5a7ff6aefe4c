"""The YAML header from which Hugging Face reads a dataset's licence and tasks."""

import json

from rig.release.contents.manifest import Manifest

OWN_SPELLINGS = {"ODC-By-1.0": "odc-by", "ODbL-1.0": "odbl"}  # the rest are SPDX in lower case
SIZES = {1_000: "n<1K", 10_000: "1K<n<10K", 100_000: "10K<n<100K", 1_000_000: "100K<n<1M"}


def hub_header(manifest: Manifest) -> str:
    """Values are written as JSON, which YAML reads as it is."""
    licence, rows = manifest.options.licence, manifest.crops or manifest.images
    values = {
        "pretty_name": manifest.title,
        "license": OWN_SPELLINGS.get(licence, licence.lower()),
        "task_categories": ["image-classification"] + ["image-segmentation"] * bool(manifest.crops),
        "size_categories": [size for limit, size in SIZES.items() if rows < limit][:1],
        "tags": ["biology", "agriculture", "seedlings"] + ["synthetic"] * manifest.practice,
    }
    lines = (f"{key}: {json.dumps(v, ensure_ascii=False)}\n" for key, v in values.items() if v)
    return f"---\n{''.join(lines)}---\n\n"
