"""The station's state, shared between the capture loop and everything that presses or watches."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from rig.base.clock import Clock
from rig.protocol.problems import Effect, Fault, Problem, stops, warns
from rig.protocol.state import GOOD_STATES
from rig.study.db.models import Origin
from rig.study.photos.captures import CaptureView

TOO_EARLY = warns("press_ignored", "A press came while the photo was being taken, and was ignored.")
NOT_READY = stops("not_ready", "The station is not ready yet. Wait for Ready, and press again.")


class Phase(StrEnum):
    STARTING = "starting"
    READY = "ready"
    COUNTDOWN = "countdown"
    SHOOTING = "shooting"
    CHECKING = "checking"
    BLOCKED = "blocked"  # until the cause is gone
    STOPPED = "stopped"


class Result(StrEnum):
    ACCEPTED = "accepted"
    RETAKE = "retake"  # a photo was kept, but it is rejected or unfiled
    FAILED = "failed"  # no photo was recorded


@dataclass(frozen=True)
class Outcome:
    """How a press ended."""

    number: int  # counts up, so that watchers sound each outcome once
    result: Result
    capture: CaptureView | None
    problems: tuple[Problem, ...]  # as they were then
    cause_gone: bool = False  # it failed, and the station has since found that cause put right


@dataclass(frozen=True)
class Press:
    origin: Origin
    shoot_at: float  # monotonic
    scanned_box: int | None


@dataclass(frozen=True)
class StationView:
    state: Phase
    revision: int
    presses: int  # counts up with each start or restart of the countdown
    countdown_s: float | None
    scanned_box: int | None
    problems: tuple[Problem, ...]  # standing ones: what blocks the station, and warnings
    notices: tuple[Problem, ...]  # shown until the next press
    outcome: Outcome | None


Watcher = Callable[[StationView], None]


class Panel:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._changed = threading.Condition()
        self._watchers: list[Watcher] = []
        self._phase = Phase.STARTING
        self._press: Press | None = None
        self._problems: tuple[Problem, ...] = ()
        self._notices: tuple[Problem, ...] = ()
        self._outcome: Outcome | None = None
        self._revision = self._presses = 0
        self._stopping = self._checks_see_cause = False

    def view(self) -> StationView:
        with self._changed:
            press = self._press
            return StationView(
                state=self._phase,
                revision=self._revision,
                presses=self._presses,
                countdown_s=max(press.shoot_at - self._clock.monotonic(), 0) if press else None,
                scanned_box=press.scanned_box if press else None,
                problems=self._problems,
                notices=self._notices,
                outcome=self._outcome,
            )

    def watch(self, watcher: Watcher) -> Callable[[], None]:
        """Call `watcher`, which must not block, at every change. Returns the way to stop."""
        with self._changed:
            self._watchers = [*self._watchers, watcher]
            watcher(self.view())

        def unwatch() -> None:
            with self._changed:
                self._watchers = [other for other in self._watchers if other is not watcher]

        return unwatch

    def press(self, origin: Origin, delay_s: float, scanned_box: int | None = None) -> None:
        """Start or restart the countdown. A press that is not taken raises a Fault, and shows."""
        with self._changed:
            if self._phase in (Phase.SHOOTING, Phase.CHECKING):
                self.notify(TOO_EARLY)
                raise Fault(TOO_EARLY)
            if self._stopping or self._phase not in (Phase.READY, Phase.COUNTDOWN):
                causes = [p for p in self._problems if p.effect is Effect.STOPS] or [NOT_READY]
                self.fail(causes, checks_see_cause=True)
                raise Fault(*causes)
            if self._press and origin is not Origin.SCANNER:  # only a scan replaces a scan
                scanned_box = self._press.scanned_box
            self._press = Press(origin, self._clock.monotonic() + delay_s, scanned_box)
            self._presses += 1
            self._notices = ()
            self._move(Phase.COUNTDOWN)

    def cancel(self) -> bool:
        """Whether there was a countdown to cancel."""
        with self._changed:
            if counting := self._phase is Phase.COUNTDOWN:
                self._press = None
                self._move(Phase.READY)
            return counting

    def notify(self, *notices: Problem) -> None:
        with self._changed:
            self._notices = tuple(dict.fromkeys((*self._notices, *notices)))
            self._move(self._phase)

    def fail(self, problems: Sequence[Problem], *, checks_see_cause: bool = False) -> None:
        """A press, or the countdown under way, gives no photo.

        A cause that the checks can see is gone with the next report that stops nothing.
        """
        with self._changed:
            self._press = None
            self._conclude(Result.FAILED, None, problems, checks_see_cause=checks_see_cause)
            self._move(Phase.READY if self._phase is Phase.COUNTDOWN else self._phase)

    def announce(self, capture: CaptureView) -> None:
        with self._changed:
            good = capture.state in GOOD_STATES
            if capture.origin is Origin.FOLDER:  # no press has cleared them
                self._notices = ()
            self._conclude(Result.ACCEPTED if good else Result.RETAKE, capture, capture.problems)
            self._move(Phase.READY if self._phase is Phase.CHECKING else self._phase)

    def report(self, problems: Sequence[Problem]) -> None:
        """The standing problems. One that stops the station ends a countdown too."""
        with self._changed:
            blocking = [problem for problem in problems if problem.effect is Effect.STOPS]
            if blocking and self._press:
                self._press = None
                self._conclude(Result.FAILED, None, blocking, checks_see_cause=True)
            outcome = self._outcome
            if outcome and self._checks_see_cause and not blocking:
                outcome = replace(outcome, cause_gone=True)
            phase = Phase.BLOCKED if blocking else Phase.COUNTDOWN if self._press else Phase.READY
            if (phase, tuple(problems), outcome) != (self._phase, self._problems, self._outcome):
                self._problems, self._outcome = tuple(problems), outcome
                self._move(phase)

    def begin_test_shot(self) -> None:
        """Presses are refused until the next report."""
        with self._changed:
            if self._phase is not Phase.READY:
                raise Fault(*[p for p in self._problems if p.effect is Effect.STOPS] or [NOT_READY])
            self._move(Phase.SHOOTING)

    def enter(self, phase: Phase) -> None:
        with self._changed:
            self._move(phase)

    def await_press(self, timeout_s: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._press or self._stopping, timeout_s)

    def await_countdown(self, until_left_s: float) -> Press | None:
        """Wait until so little is left; None if no countdown is running by then."""
        with self._changed:
            while press := self._press:
                if (left_s := press.shoot_at - self._clock.monotonic()) <= until_left_s:
                    return press
                self._changed.wait(left_s - until_left_s)
            return None

    def release(self, press: Press) -> bool:
        """Wait out this very press, and start shooting. False if it was restarted or cancelled."""
        with self._changed:
            while self._press is press and (left_s := press.shoot_at - self._clock.monotonic()) > 0:
                self._changed.wait(left_s)
            if self._press is not press:
                return False
            self._press = None
            self._move(Phase.SHOOTING)
            return True

    def stop(self) -> None:
        """Take no more presses. A countdown under way still gets its photo."""
        with self._changed:
            self._stopping = True
            self._changed.notify_all()

    @property
    def finished(self) -> bool:
        with self._changed:
            return self._stopping and self._press is None

    def _conclude(
        self,
        result: Result,
        capture: CaptureView | None,
        problems: Sequence[Problem],
        *,
        checks_see_cause: bool = False,
    ) -> None:
        self._checks_see_cause = checks_see_cause
        number = self._outcome.number + 1 if self._outcome else 1
        self._outcome = Outcome(number, result, capture, tuple(problems))

    def _move(self, phase: Phase) -> None:
        self._phase = phase
        self._revision += 1
        self._changed.notify_all()
        view = self.view()
        for watcher in self._watchers:
            watcher(view)
