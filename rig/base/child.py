"""An object that lives in a child process, so that a hang or a crash in C code can be survived."""

import os
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Self, cast

from rig.base.errors import RigError
from rig.base.progress import Progress, no_progress

# With a child on each core, libraries' own threads only get in the way.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
# Background work gets a tenth of a contested core: a verdict hardly waits, and it never starves.
NICENESS = 10
SLOW_S = 600.0  # a deadline with room for background work on a busy Raspberry Pi

_link: Connection | None = None  # in a child, to its parent


class ChildLost(RigError):
    """The child is gone. The next call starts a new one."""


class ChildCrashed(ChildLost):
    """The child died during the call."""


class ChildInterrupted(ChildLost):
    """It was told to stop."""


class ChildTimedOut(ChildLost):
    """The call passed its deadline, and the child was killed."""


class Child[Served]:
    """Builds `factory(*args)` in a new interpreter, and calls its methods with a deadline.

    `factory` is written "package.module:name", so the parent never loads the libraries behind it.
    Import `Served` under TYPE_CHECKING alone. Arguments, results and exceptions travel by pickle.
    Calls from several threads take turns.
    """

    def __init__(
        self,
        factory: str,
        *args: object,
        env: Mapping[str, str] | None = None,
        background: bool = False,
    ) -> None:
        self._recipe = (factory, args)
        self._env = ONE_THREAD | dict(env or {})
        self._niceness = NICENESS if background else 0
        self._turn, self._interrupted = threading.RLock(), False
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None

    @property
    def pid(self) -> int | None:
        running = self._running
        return running[0].pid if running else None

    def start(self) -> Connection:
        """Start the child unless it is alive, without waiting for its imports."""
        with self._turn:
            if self._running and self._running[0].poll() is not None:
                self.close()
            if self._running is None:
                ours, theirs = Pipe()
                with theirs:
                    numbers = map(str, (theirs.fileno(), self._niceness))
                    process = subprocess.Popen(
                        [sys.executable, "-P", "-m", __name__, *numbers],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.DEVNULL,
                        pass_fds=[theirs.fileno()],
                        env=os.environ | self._env,
                        # Ctrl-C is the parent's to handle. A new session would escape niceness.
                        process_group=0,
                    )
                self._running = (process, ours)
                ours.send(self._recipe)
            return self._running[1]

    def within(self, deadline_s: float, progress: Progress = no_progress) -> Served:
        """Stands in for the object. Each `report_progress` of a call starts its deadline anew."""
        return cast("Served", _StandIn(partial(self._call, deadline_s, progress)))

    def interrupt(self, how: signal.Signals) -> None:
        """From any thread: end the call under way, and any later one. SIGINT lets it tidy up."""
        self._interrupted = True
        if running := self._running:
            running[0].send_signal(how)

    def _call(self, deadline_s: float, progress: Progress, method: str, *args: object) -> object:
        with self._turn:
            try:
                if self._interrupted:
                    raise EOFError
                link = self.start()
                link.send((method, args))
                while link.poll(deadline_s):
                    match link.recv():
                        case "progress", reached:
                            progress(*reached)
                        case "answer", answer:
                            return answer
                        case _, failure:
                            break
                else:
                    self.close()
                    raise ChildTimedOut(f"{method} gave no answer within {deadline_s:g} s.")
            except (EOFError, OSError) as error:
                self.close()
                lost = ChildInterrupted if self._interrupted else ChildCrashed
                raise lost(f"The child process died during {method}.") from error
        raise failure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            if self._running:
                process, link = self._running
                self._running = None
                process.kill()
                process.communicate()
                link.close()


class _StandIn:
    def __init__(self, call: Callable[..., object]) -> None:
        self._call = call

    def __getattr__(self, method: str) -> Callable[..., object]:
        return partial(self._call, method)


def report_progress(done: int, total: int, doing: str = "") -> None:
    """In a child, tells the caller how far its call has come."""
    if _link:
        _link.send(("progress", (done, total, doing)))


def _exit_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes, even by SIGKILL
    os._exit(0)


def _serve(link: Connection) -> None:
    global _link
    _link = link
    # A service manager signals the whole group; the parent still needs us for the shot in hand.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # the parent may ignore it
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    factory, factory_args = link.recv()
    served = pkgutil.resolve_name(factory)(*factory_args)
    while True:
        method, args = link.recv()
        try:
            answer = ("answer", getattr(served, method)(*args))
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = ("failure", error)
        link.send(answer)


def main(descriptor: int, niceness: int) -> None:
    os.nice(niceness)
    try:
        _serve(Connection(descriptor))
    except EOFError, ConnectionError, KeyboardInterrupt:
        os._exit(0)


if __name__ == "__main__":
    # Run by name, this file is a second copy of itself, and `report_progress` would have no link.
    pkgutil.resolve_name("rig.base.child:main")(*map(int, sys.argv[1:]))
