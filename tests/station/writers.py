"""The ways in which tethering and sync programs put a photo in a folder."""

import os
import time


def pieces(data, chance):
    ends = sorted({chance.randrange(len(data)), len(data) - chance.choice((1, 2, 12, 900))})
    return [data[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]


def at_once(path, data, _chance, _pause):
    path.write_bytes(data)


def slowly(path, data, chance, pause):
    with path.open("wb", buffering=0) as file:
        for piece in pieces(data, chance):
            pause()
            file.write(piece)


def reopening(path, data, chance, pause):
    path.write_bytes(b"")
    for piece in pieces(data, chance):
        pause()
        with path.open("ab") as file:
            file.write(piece)


def out_of_order(path, data, chance, pause):
    """As over a network: the file has its full size and its end before its middle."""
    start = chance.randrange(len(data) // 2)
    end = start + len(data) // 4
    path.write_bytes(data[:start] + bytes(end - start) + data[end:])
    pause()
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data[start:end])


def renamed(path, data, chance, pause):
    first = path.with_name(chance.choice(("{}.tmp", ".{}", "new-{}")).format(path.name))
    chance.choice((at_once, slowly))(first, data, chance, pause)
    pause()
    first.rename(path)


def repeated(path, data, chance, pause):
    path.write_bytes(data)
    pause()
    again = chance.choice((path, path.with_stem(f"{path.stem} (1)")))
    chance.choice((at_once, reopening))(again, data, chance, pause)
    os.utime(again)


WRITERS = (at_once, slowly, reopening, out_of_order, renamed, repeated)


def write_somehow(path, data, chance, longest_pause_s=0.35):
    writer = chance.choice(WRITERS)
    writer(path, data, chance, lambda: time.sleep(chance.uniform(0, longest_pause_s)))
