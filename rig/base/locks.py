"""Locks that end with their holder. A folder can be one, and none needs the right to write."""

import fcntl
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

POLL_S = 0.002


@contextmanager
def locked(path: Path, wait_s: float = math.inf, *, shared: bool = False) -> Iterator[None]:
    """Hold a file or folder that exists. Raises BlockingIOError once the wait is over."""
    # NFS locks a file for one holder only through a descriptor that can write.
    writable = not shared and path.is_file() and os.access(path, os.W_OK)
    descriptor = os.open(path, os.O_RDWR if writable else os.O_RDONLY)
    until = time.monotonic() + wait_s
    try:
        while True:
            try:
                fcntl.flock(
                    descriptor, fcntl.LOCK_NB | (fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
                )
                break
            except BlockingIOError:
                if time.monotonic() >= until:
                    raise
                time.sleep(POLL_S)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, 0, shared=True):
            return False
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
