import multiprocessing
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

FOOTFALL = [sys.executable, "-m", "footfall"]


def program(name, *other_folders):
    """Its path. Skips the test if it is not installed."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, other_folders)]))
    return found or pytest.skip(f"{name} is not installed")


def free_ports(count):
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(arguments, log, port=None, **options):
    """A process that is ended with its children. With `port`, waits until it listens there."""
    with open(log, "wb") as output:
        process = subprocess.Popen(
            list(map(str, arguments)),
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        if port:
            wait_for(lambda: process.poll() is not None or is_listening(port), arguments[0])
            assert process.poll() is None, log.read_text()
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def forked(function, *arguments):
    """The exit code of a copy of this process, in which the test's patches hold too."""
    child = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    child.start()
    try:
        child.join(120)
        assert child.exitcode is not None, "the child hangs"
        return child.exitcode
    finally:
        child.kill()


def without_compile_notice(stderr):
    """Which test sees that line depends on what others have left in the cache."""
    return re.sub(r"(?m)^Compiling for this machine.*\n", "", stderr)


def finished(*arguments, keeps_compile_notice=False, **options):
    """A command that has run in a process of its own."""
    arguments = list(map(str, arguments))
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=600, **options)
    if not keeps_compile_notice:
        done.stderr = without_compile_notice(done.stderr)
    return done
