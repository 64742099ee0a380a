"""Runs an installed `autoresearch-tui` many times over, with a kill or a full disk at a chosen step.

Run as a script by that installation's Python, this file imports the package once and forks for each command.
"""

import gc
import itertools
import json
import os
import pkgutil
import resource
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

PATIENCE = 120


class Program:
    def __init__(self, path):
        self._server = subprocess.Popen(
            [Path(path).with_name("python"), "-P", __file__, path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, args, folder, environment, mishap=None):
        """The exit code, and what it printed on stdout and on stderr."""
        print(json.dumps([args, str(folder), environment, mishap]), file=self._server.stdin, flush=True)
        return json.loads(self._server.stdout.readline())

    def close(self):
        self._server.communicate()


def _arrange(kind, step, detail):
    """A step is the start of a process or a change to a file, so a seed repeats a mishap where a timer would not."""
    steps = itertools.count(1)
    changes = {"subprocess.Popen", "os.rename", "os.remove", "os.symlink", "os.link", "os.truncate"}

    def count(event, args):
        if (event in changes or (event == "open" and args[2] & os.O_ACCMODE)) and next(steps) == step:
            if kind == "signal":
                os.kill(os.getpid(), signal.Signals[f"SIG{detail}"])
            else:
                # Blocked, so that a write fails as on a full disk and does not end the writer.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
                resource.setrlimit(resource.RLIMIT_FSIZE, (detail, detail))

    if kind == "signal from a command":
        os.environ.update(STRESS_STEP=str(step), STRESS_KILL=f"-s {detail} {os.getpid()}")
    else:
        sys.addaudithook(count)


def _serve(path):
    for module in pkgutil.iter_modules(import_module("autoresearch_tui.cli").__path__):
        import_module(f"autoresearch_tui.cli.{module.name}")
    gc.freeze()
    for line in sys.stdin:
        args, folder, environment, mishap = json.loads(line)
        pipes = os.pipe(), os.pipe()
        if not (child := os.fork()):
            os.setsid()
            for number, source in enumerate((os.open(os.devnull, os.O_RDONLY), pipes[0][1], pipes[1][1])):
                os.dup2(source, number)
            sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115 - the old one may try to seek
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            sys.argv = [path, *args]
            signal.alarm(PATIENCE)
            if mishap:
                _arrange(*mishap)
            runpy.run_path(path, run_name="__main__")
            return
        with ThreadPoolExecutor() as pool:
            printed = list(pool.map(_drain, pipes))
        print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), *printed]), flush=True)


def _drain(pipe):
    os.close(pipe[1])
    with os.fdopen(pipe[0], errors="replace") as stream:
        return stream.read()


if __name__ == "__main__":
    _serve(sys.argv[1])
