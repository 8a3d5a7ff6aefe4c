"""Real processes that skip their imports, since they are forked from one that has done them.

Importing took half of the tests' time. A process that needs Python started in another way, or a
test that asks for the `cold` fixture, gets a new interpreter. Run as a script, this file is `rig`.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
import traceback
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from tempfile import TemporaryFile
from types import SimpleNamespace

import rig
from rig.base import child

ADDRESS = "RIG_TESTS_WARM"  # in the environment, while processes may be forked
# libgphoto2 reads its environment as it is loaded.
NOT_LOADED = (
    "rig.__main__",
    "rig.devices.camera.session",
    "rig.devices.camera.raw_calls",
    "rig.study.db.migrations.",
)
LOADED_LATE = ("alembic.command", "sklearn.svm", "tomlkit")
COMMAND = "rig"


class WarmProcess:
    """As much of Popen as `Child` and `run` use."""

    def __init__(self, module, arguments, streams, cwd=None, env=None):
        self._link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._link.connect(f"\0{os.environ[ADDRESS]}")
        order = json.dumps([module, arguments, str(cwd or Path.cwd()), dict(env or os.environ)])
        socket.send_fds(self._link, [order.encode()], streams)
        self.pid, self.returncode, self.lifeline = int(self._link.recv(32)), None, None

    def poll(self):
        if self.returncode is None and select.select([self._link], [], [], 0)[0]:
            self.communicate()
        return self.returncode

    def send_signal(self, number):
        with suppress(ProcessLookupError):
            os.kill(self.pid, number)

    def kill(self):
        if self.poll() is None:
            self.send_signal(signal.SIGKILL)

    def communicate(self):
        if self.returncode is None:
            with self._link:
                self.returncode = int(self._link.recv(32))
            if self.lifeline is not None:
                os.close(self.lifeline)


def run(command, **options):
    """As `subprocess.run` of `python -m rig`, with its output captured as text."""
    if options.keys() - {"cwd", "env"} or not _serves(options.get("env", os.environ)):
        streams = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, **streams, **options)
    with ExitStack() as stack:
        files = [stack.enter_context(TemporaryFile("w+")) for _ in range(3)]
        process = WarmProcess(COMMAND, command[3:], [f.fileno() for f in files], **options)
        stack.callback(process.communicate)
        stack.callback(process.kill)
        process.communicate()
        for file in files:
            file.seek(0)
        output = files[1].read(), files[2].read()
    return subprocess.CompletedProcess(command, process.returncode, *output)


@contextmanager
def serving():
    """Starts the warm process, unless one that started this process has done so."""
    with ExitStack() as stack:
        if ADDRESS not in os.environ:
            os.environ[ADDRESS] = f"seedling-rig-tests-{os.getpid()}"
            stack.callback(os.environ.pop, ADDRESS)
            stack.enter_context(_start_server())
        _fork_children()
        yield


def _start_server():
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"\0{os.environ[ADDRESS]}")
        listener.listen()
        return subprocess.Popen(
            [sys.executable, "-c", f"import tests.warm as w; w._serve({listener.fileno()})"],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            cwd=Path(__file__).parents[1],
            env=os.environ | child.ONE_THREAD | {"PYDANTIC_DISABLE_PLUGINS": "1"},
        )


def _fork_children():
    global _started_with
    _started_with = _read_at_start(os.environ)
    child.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start_child})


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith("PYTHON")}


def _serves(environment):
    return ADDRESS in os.environ and _read_at_start(environment) == _started_with


def start_child(command, **options):
    if not _serves(options["env"]):
        return subprocess.Popen(command, **options)
    theirs, ours = os.pipe()
    with Path(os.devnull).open("w") as nowhere:
        streams = [theirs, nowhere.fileno(), 2, *options["pass_fds"]]
        process = WarmProcess(child.__name__, command[-1:], streams, env=options["env"])
    os.close(theirs)
    process.lifeline = ours
    return process


def _load():
    from sqlalchemy.orm import configure_mappers

    gc.disable()
    for module in walk_packages(rig.__path__, "rig."):
        if not module.name.startswith(NOT_LOADED):
            import_module(module.name)
    for name in LOADED_LATE:
        import_module(name)
    configure_mappers()
    gc.freeze()
    gc.enable()


def _serve(descriptor):
    """Tells whoever asks for a process its id, and later its exit code."""
    listener = socket.socket(fileno=descriptor)
    _load()
    _fork_children()
    links = {}  # by a pipe that ends with the process
    while sys.stdin not in (ready := select.select([listener, sys.stdin, *links], [], [])[0]):
        for ended in links.keys() & ready:
            pid, link = links.pop(ended)
            os.close(ended)
            with link, suppress(ConnectionError):
                link.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        if listener in ready:
            link = listener.accept()[0]
            order, streams, *_ = socket.recv_fds(link, 1 << 17, 8)
            ended, alive = os.pipe()
            if (pid := os.fork()) == 0:
                for inherited in (listener, link, *(other for _, other in links.values())):
                    inherited.close()
                _become(order, streams)
            for stream in (*streams, alive):
                os.close(stream)
            links[ended] = pid, link
            with suppress(ConnectionError):  # the one that asked may have been killed
                link.send(b"%d" % pid)
    os._exit(0)


def _become(order, streams):
    code = 1
    try:
        module, arguments, folder, environment = json.loads(order)
        for number, stream in enumerate(streams[:3]):
            os.dup2(stream, number)
            os.close(stream)
        sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, closefd=False) for n in (1, 2))
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        time.tzset()
        if module == child.__name__:
            child.main(streams[3], int(arguments[0]))
        sys.argv[1:] = arguments
        import_module("rig.cli.main").main()
    except SystemExit as end:
        code = end.code
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    process = WarmProcess(COMMAND, sys.argv[1:], [0, 1, 2])
    process.communicate()
    sys.exit(process.returncode)
