"""Runs a module in another process. Importing torch takes longer than most such runs, so they fork from a server."""

import atexit
import multiprocessing
import os
import runpy
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import forkserver
from unittest import mock

from tests.support import ROOT

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.support", "tests.processes", "cil_lightning.job.run"])
# No test's own variables may reach the server.
SERVER_ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, environment):
        with mock.patch.dict(os.environ, SERVER_ENVIRONMENT, clear=True):
            forkserver.ensure_running()
        reading, writing = FORKS.Pipe(duplex=False)
        self._process = FORKS.Process(target=_run_module, args=(arguments, environment, writing))
        with reading, writing:
            self._process.start()
            self.pid, self.stdout = self._process.pid, os.fdopen(os.dup(reading.fileno()))

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self._process.exitcode


def _run_module(arguments, environment, output):
    os.setsid()
    for number in (1, 2):
        os.dup2(output.fileno(), number)
    output.close()
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1, closefd=False) for number in (1, 2))
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[:], sys.path[:0] = arguments, [os.getcwd()]
    atexit._clear()  # The server's are not this process's.
    try:
        runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()


def start(*arguments, **environment):
    """As `python -m <arguments>` in a process group of its own."""
    return Forked(list(map(str, arguments)), os.environ | {"PYTHONPATH": str(ROOT)} | environment)


def start_fresh(*arguments, **environment):
    """The same in a new interpreter, for a test of what is imported or of a library that starts processes."""
    return subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, code=0):
    """Reads to the end of the output, so it returns only when every process that shared it is gone."""
    output = ThreadPoolExecutor(1).submit(process.stdout.read).result(timeout=600)
    process.stdout.close()
    assert process.wait() == code, output
    return output


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


def on_two_ranks(*arguments):
    """Runs a module as both ranks of a job that torchrun's variables describe, and returns their output."""
    job = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    ranks = [start(*arguments, RANK=rank, LOCAL_RANK=rank, **job) for rank in "01"]
    with ThreadPoolExecutor(2) as readers:  # A rank whose output is not read would hold up the other.
        return "".join(readers.map(finish, ranks))
