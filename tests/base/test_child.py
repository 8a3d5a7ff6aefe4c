import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from rig.base.child import Child, ChildCrashed, ChildTimedOut
from tests.kit import wait_for


def serving(module):
    return closing(Child("importlib:import_module", module))


def test_results_and_errors_come_back():
    with serving("math") as child:
        assert child.within(30).sqrt(9) == 3
        with pytest.raises(ValueError, match=r"domain|nonnegative"):
            child.within(30).sqrt(-1)


def test_a_hang_ends_at_the_deadline_and_the_next_call_works():
    with serving("time") as child:
        with pytest.raises(ChildTimedOut):
            child.within(0.2).sleep(600)
        assert child.within(30).time() > 0


def test_progress_reaches_the_caller_from_a_new_interpreter(cold):
    heard = []
    with serving("rig.base.child") as child:
        child.within(30, lambda *reached: heard.append(reached)).report_progress(1, 2, "Doing")
    assert heard == [(1, 2, "Doing")]


def test_a_crash_is_survived():
    with serving("os") as child:
        first = child.within(30).getpid()
        with pytest.raises(ChildCrashed):
            child.within(30).kill(first, signal.SIGKILL)
        assert child.within(30).getpid() not in (first, os.getpid())


def test_a_busy_child_does_not_outlive_a_killed_parent():
    script = (
        "from rig.base.child import Child\n"
        "child = Child('importlib:import_module', 'time')\n"
        "child.within(30).time(); print(child.pid, flush=True)\n"
        "child.within(600).sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        command_line = Path(f"/proc/{int(parent.stdout.readline())}/cmdline")
        assert command_line.read_bytes()
        parent.kill()

    def gone():
        try:
            return not command_line.read_bytes()
        except OSError:
            return True

    assert wait_for(gone)
