"""What the server takes at most. Each is well above real use; docs/api.md lists them."""

from rig.api.records import MAX_FILE_BYTES
from rig.base.tables import MAX_TABLE_BYTES

MAX_BODY_BYTES = 200_000
MAX_BODY_BYTES_UNDER = {"/api/plan": MAX_TABLE_BYTES, "/api/uploads/": MAX_FILE_BYTES}
MAX_STREAMS = 32
MAX_UNREAD_EVENTS = 256
MAX_CONNECTIONS = 256
MAX_REMEMBERED_REQUESTS = 1000
MAX_REMEMBERED_BYTES = 4_000_000


def body_limit(path: str) -> int:
    larger = (size for prefix, size in MAX_BODY_BYTES_UNDER.items() if path.startswith(prefix))
    return next(larger, MAX_BODY_BYTES)
