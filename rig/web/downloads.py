"""Headers of the answers that are files."""

from urllib.parse import quote

FOR_GOOD = {"Cache-Control": "private, max-age=31536000, immutable"}


def saved_as(name: str) -> dict[str, str]:
    """Quoted as RFC 6266 says, so that any name stays a name."""
    plain = quote(name) == name
    parameter = f'filename="{name}"' if plain else f"filename*=utf-8''{quote(name)}"
    return {"Content-Disposition": f"attachment; {parameter}"}
