"""Keeping a process that runs for weeks from holding on to its largest moment."""

import ctypes

M_MMAP_THRESHOLD = -3  # from glibc's malloc.h
LARGE_BYTES = 1 << 20


def give_back_large_blocks() -> None:
    """Otherwise glibc keeps, for every thread, room for the last photo or database that it held."""
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)
