"""How to cite a release, and on what terms to use it."""

import json

from rig.release.contents.manifest import Manifest
from rig.release.options import LICENCES


def citation_cff(manifest: Manifest) -> str:
    """Citation File Format 1.2.0. Values are written as JSON strings, which YAML reads as text."""
    options = manifest.options
    values = {
        "cff-version": "1.2.0",
        "message": "If you use this dataset, please cite it as below.",
        "type": "dataset",
        "title": manifest.title,
        "version": manifest.version or "draft",
        "date-released": manifest.released and manifest.released.isoformat(),
        "doi": options.doi,
        "license": options.licence,
    }
    lines = [f"{key}: {_quoted(value)}" for key, value in values.items() if value]
    lines.append("authors:")
    for author in options.authors:
        family, _, given = (part.strip() for part in author.partition(","))
        if family and given:
            lines += [f"  - family-names: {_quoted(family)}", f"    given-names: {_quoted(given)}"]
        else:  # which word is the family name cannot be told
            lines.append(f"  - name: {_quoted(author)}")
    return "\n".join(lines) + "\n"


def licence_notice(manifest: Manifest) -> str:
    options = manifest.options
    name, legal_text = LICENCES[options.licence]
    by = f", by {'; '.join(options.authors)}," if options.authors else ""
    return (
        f"{manifest.title}{by} is released under this licence:\n\n{name}\n"
        f"SPDX-License-Identifier: {options.licence}\n\nIts terms are at {legal_text}\n"
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
