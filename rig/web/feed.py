"""Server-sent events: any thread publishes, and each open stream gets the event at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import HTTPException
from fastapi.sse import ServerSentEvent
from pydantic_core import to_json

from rig.web.limits import MAX_STREAMS, MAX_UNREAD_EVENTS

PING_S = 4.0  # a page that hears nothing for three of these calls the station lost

type Stream = asyncio.Queue[ServerSentEvent]


def event(name: str, value: object) -> ServerSentEvent:
    return ServerSentEvent(event=name, raw_data=to_json(value).decode())


class Feed:
    def __init__(self) -> None:
        self.streams: dict[Stream, asyncio.AbstractEventLoop] = {}

    def publish(self, name: str, value: object) -> None:
        for stream, loop in self.streams.copy().items():
            loop.call_soon_threadsafe(_deliver, stream, event(name, value))

    def end_streams(self) -> None:
        for stream, loop in self.streams.copy().items():
            loop.call_soon_threadsafe(stream.shutdown)

    def open(self) -> Stream:
        if len(self.streams) >= MAX_STREAMS:
            raise HTTPException(429, f"{MAX_STREAMS} pages are open already. Close some.")
        stream: Stream = asyncio.Queue(MAX_UNREAD_EVENTS)
        self.streams[stream] = asyncio.get_running_loop()
        return stream


def _deliver(stream: Stream, news: ServerSentEvent) -> None:
    try:
        stream.put_nowait(news)
    except asyncio.QueueFull, asyncio.QueueShutDown:
        stream.shutdown()  # its reader connects again, and starts afresh


async def events_of(stream: Stream) -> AsyncIterator[ServerSentEvent]:
    with suppress(asyncio.QueueShutDown):
        while True:
            try:
                yield await asyncio.wait_for(stream.get(), PING_S)
            except TimeoutError:  # FastAPI's own ping is a comment, which no page can hear
                yield event("ping", None)
