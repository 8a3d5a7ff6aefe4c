"""A write with an Idempotency-Key is carried out once, however often it is sent.

A repeat gets the first answer. Answers are kept in memory only, since a restart ends the jobs and
countdowns that they speak of. The keys are on disk too, so a repeat after a restart is refused.
"""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from anyio import to_thread
from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rig.api.records import LOCK_FOLDER, Problem, warns
from rig.base.durable import sync
from rig.web.errors import refusal
from rig.web.guard import READING
from rig.web.limits import MAX_REMEMBERED_BYTES, MAX_REMEMBERED_REQUESTS

REPLAYED = (b"idempotent-replayed", b"true")
MAYBE_DONE = warns(
    "tried_before",
    "The first try reached the station, and may have worked, so this one was not carried out. "
    "Look at History before you do it again.",
)
DONE_OTHERWISE = warns(
    "tried_before",
    "The first try worked, with other details, so this one was not carried out. "
    "Look at History before you do it again.",
)


@dataclass(frozen=True)
class _Answer:
    fingerprint: bytes
    start: Message
    body: bytes

    async def send(self, send: Send, *headers: tuple[bytes, bytes]) -> None:
        await send({**self.start, "headers": [*self.start["headers"], *headers]})
        await send({"type": "http.response.body", "body": self.body})


class _Fingerprinter:
    """Passes a request's body on, which may be too large to hold, and hashes it on the way."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._receive, self._ended = receive, False
        self._hash = hashlib.sha256(repr((scope["path"], scope["query_string"])).encode())

    async def receive(self) -> Message:
        message = await self._receive()
        self._hash.update(message.get("body", b""))
        self._ended = not message.get("more_body")
        return message

    async def fingerprint(self) -> bytes:
        while not self._ended:
            await self.receive()
        return self._hash.digest()


class OnlyOnce:
    def __init__(self, app: ASGIApp, root: Path) -> None:
        self._app, self._folder = app, root / LOCK_FOLDER / "requests"
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._answers: dict[str, _Answer | None] = {}  # oldest first; None if it is not known
        with suppress(OSError):
            marks = sorted(self._folder.iterdir(), key=lambda mark: mark.stat().st_mtime)
            self._answers = dict.fromkeys(mark.name for mark in marks)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        key = Request(scope).headers.get("idempotency-key")
        if not key or scope["method"] in READING:
            await self._app(scope, receive, send)
            return
        name, request = hashlib.sha256(key.encode()).hexdigest(), _Fingerprinter(scope, receive)
        async with self._turns.setdefault(name, asyncio.Lock()):  # the first may still be at work
            if name not in self._answers:
                await self._carry_out(name, scope, request, send)
                return
            fingerprint, answer = await request.fingerprint(), self._answers.get(name)
            if answer and answer.fingerprint == fingerprint:
                await answer.send(send, REPLAYED)
            else:
                await _refused(DONE_OTHERWISE if answer else MAYBE_DONE)(scope, receive, send)

    async def _carry_out(
        self, name: str, scope: Scope, request: _Fingerprinter, send: Send
    ) -> None:
        held: list[Message] = []

        async def remember_and_send(message: Message) -> None:
            held.append(message)
            if message["type"] != "http.response.body" or message.get("more_body"):
                return
            start, *parts = held
            body = b"".join(part.get("body", b"") for part in parts)
            worked = start["status"] < 400
            answer = _Answer(await request.fingerprint() if worked else b"", start, body)
            if worked:
                self._keep(name, answer)
            elif start["status"] != 500:  # a refusal changed nothing, so it may be tried again
                self._forget(name)
            await answer.send(send)

        self._answers[name] = None
        while len(self._answers) > MAX_REMEMBERED_REQUESTS:
            self._forget(next(iter(self._answers)))
        await to_thread.run_sync(self._mark, name)
        await self._app(scope, request.receive, remember_and_send)

    def _mark(self, name: str) -> None:
        with suppress(OSError):  # a full disk must not stop a backup to another
            self._folder.mkdir(exist_ok=True)
            (self._folder / name).touch()
            sync(self._folder)

    def _keep(self, name: str, answer: _Answer) -> None:
        self._answers[name] = answer
        size = 0
        for each, kept in reversed(self._answers.items()):
            size += len(kept.body) if kept else 0
            if size > MAX_REMEMBERED_BYTES:
                self._answers[each] = None

    def _forget(self, name: str) -> None:
        self._answers.pop(name, None)
        with suppress(OSError):
            (self._folder / name).unlink()


def _refused(problem: Problem) -> ASGIApp:
    return refusal(409, problem.message, [problem]).response()
