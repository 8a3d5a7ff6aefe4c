"""Telling systemd that the station is up, and that its loop still turns (see sd_notify(3))."""

import os
import socket
from contextlib import suppress


def notify_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
