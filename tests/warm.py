"""Real processes that skip their imports, since they are forked from one that has done them.

Importing took half of the tests' time. A process that needs another environment, or a test that
asks for the `cold` fixture, gets a new interpreter.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import traceback
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from types import SimpleNamespace

from rig.base import child

LOADED = (
    "rig.cli.main",
    "rig.analysis.pipeline.worker",
    "rig.release.export",
    "rig.simulator.body",
    "rig.study.intake.decoder",
    "rig.study.safety.restore",
    "rig.vision.files.preview",
    "alembic.command",
    "sklearn.svm",
)
server = None  # its address and environment, while processes may be forked from it


class WarmProcess:
    """As much of Popen as `Child` and `run` use."""

    def __init__(self, module, arguments, streams, cwd=None):
        self._link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._link.connect(server.address)
        order = json.dumps([module, arguments, str(cwd or Path.cwd())])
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
    """As `subprocess.run` of `python -m MODULE`, with its output captured as text."""
    if options.keys() - {"cwd"} or not _serves(os.environ):
        streams = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, **streams, **options)
    with ExitStack() as stack:
        files = [stack.enter_context(TemporaryFile("w+")) for _ in range(3)]
        process = WarmProcess(command[2], command[3:], [f.fileno() for f in files], **options)
        stack.callback(process.communicate)
        stack.callback(process.kill)
        process.communicate()
        for file in files:
            file.seek(0)
        output = files[1].read(), files[2].read()
    return subprocess.CompletedProcess(command, process.returncode, *output)


@contextmanager
def serving():
    address = f"seedling-rig-tests-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"\0{address}")
        listener.listen()
        process = subprocess.Popen(
            [sys.executable, "-c", f"import tests.warm as w; w._serve({listener.fileno()})"],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            cwd=Path(__file__).parents[1],
            env=os.environ | child.ONE_THREAD,
        )
        _use(listener.getsockname())
    with process:
        yield


def _use(address):
    global server
    server = SimpleNamespace(address=address, environment=_what_matters(os.environ))
    child.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start_child})


def _what_matters(environment):
    return {**environment, **child.ONE_THREAD, "PYTEST_CURRENT_TEST": ""}


def _serves(environment):
    return server and _what_matters(environment) == server.environment


def start_child(command, **options):
    if not _serves(options["env"]):
        return subprocess.Popen(command, **options)
    theirs, ours = os.pipe()
    with Path(os.devnull).open("w") as nowhere:
        streams = [theirs, nowhere.fileno(), 2, *options["pass_fds"]]
        process = WarmProcess(child.__name__, command[-1:], streams)
    os.close(theirs)
    process.lifeline = ours
    return process


def _serve(descriptor):
    listener = socket.socket(fileno=descriptor)
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # as the command sets it
    for module in LOADED:
        import_module(module)
    _use(listener.getsockname())
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as link:
            if os.fork() == 0:
                listener.close()
                try:
                    _watch_over(link)
                finally:
                    os._exit(0)
    os._exit(0)


def _watch_over(link):
    """Starts the process that is asked for, and reports its id and then its exit code."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    order, streams, *_ = socket.recv_fds(link, 1 << 16, 8)
    if (pid := os.fork()) == 0:
        link.close()
        os._exit(_become(*json.loads(order), streams))
    for stream in streams:
        os.close(stream)
    link.send(b"%d" % pid)
    link.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _become(module, arguments, folder, streams):
    for number, stream in enumerate(streams[:3]):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    try:
        if module == child.__name__:
            child.main(streams[3], int(arguments[0]))
        sys.argv[1:] = arguments
        import_module("rig.cli.main").main()
    except SystemExit as end:
        return end.code
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
