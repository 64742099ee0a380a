"""Has a probe answer inputs on one side, where its calls can do no harm."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from autoresearch_tui.callbacks import never
from autoresearch_tui.measuring.answers.calls import Answer, Input, kind_of
from autoresearch_tui.measuring.answers.recording import PROBES, TREE, Runtime, json_lines
from autoresearch_tui.system import bubblewrap, process

_MEGABYTES = 2048
_USERS_PLACES = ("/home", "/root", "/Users", "/mnt", "/media", "/srv", "/run", "/var/tmp", "/tmp")
_SYSTEM = ("bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr", "etc", "opt", "nix", "gnu", "snap")
_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "NODE_PATH")

Line = tuple[str, int]


class Reply(NamedTuple):
    answers: list[Answer]
    lines: list[Line]
    """Changed lines that it reached, though perhaps only those that no earlier input had."""
    touched: bool
    """Whether it ran changed code."""


@dataclass
class Replies:
    each: list[Reply]
    """For the first inputs, as far as the time went."""
    on_import: list[Line]
    cpu_seconds: float
    output: str


@dataclass(frozen=True)
class Job:
    inputs: Sequence[Input]
    seconds: float = 2.0
    """No input is begun after so much CPU time, or twice as much by the clock."""
    limit: float = 0.2
    """For each input."""
    fresh: bool = False
    """Whether each input finds the modules as they are after import."""
    each: bool = False
    """Whether `touched` is needed of each input."""
    changed: Mapping[str, Sequence[int]] = field(default_factory=dict)
    reached: Mapping[str, Sequence[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Probe:
    language: str
    runtime: Runtime
    root: Path
    cancelled: Callable[[], bool] = never
    owner: str = ""

    @property
    def sees_lines(self) -> bool:
        """Node's permission model bars its inspector."""
        return self.language == "python" or bubblewrap.can_sandbox()

    def ask(self, job: Job, hash_seed: int = 1) -> Replies:
        with tempfile.TemporaryDirectory(prefix="autoresearch-calls-", ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()
            modules = {
                s["on"]["v"]: s["on"] for steps in job.inputs for s in steps if kind_of(s["on"]) == "module"
            }
            has_sandbox = bubblewrap.can_sandbox()
            readable = [self.root, scratch, PROBES, *self._needed()]
            task = {
                **{key: value for key, value in vars(job).items() if key != "inputs"},
                "cases": job.inputs,
                "modules": list(modules.values()),
                "paths": self.runtime.paths,
                "memory": _MEGABYTES << 20,
                "readable": [] if has_sandbox else list(map(str, readable)),
            }
            (scratch / "job.json").write_text(
                json.dumps(task).replace(TREE, json.dumps(str(self.root))[1:-1])
            )
            env = {key: os.environ[key] for key in _VARIABLES if key in os.environ}
            env |= {"HOME": str(scratch), "TMPDIR": str(scratch), "PYTHONHASHSEED": str(hash_seed)}
            env |= {"PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            command = ["env", "-i", *(f"{key}={value}" for key, value in env.items())]
            command += [word.replace(TREE, str(self.root)) for word in self.runtime.command]
            if self.language == "python":
                command += [str(PROBES / "python_probe.py")]
            else:
                command += [] if has_sandbox else self._permissions(readable, scratch)
                command += [f"--max-old-space-size={_MEGABYTES}", str(PROBES / "node_probe.cjs")]
            command += [str(scratch / "job.json"), str(scratch / "answers")]
            finished = process.run(
                _confined(command, self.root, readable, scratch) if has_sandbox else command,
                cwd=self.root,
                timeout=20 + 3 * job.seconds,
                cancelled=self.cancelled,
                owner=self.owner,
            )
            first, *lines = list(json_lines(scratch / "answers", self.root)) or [{"lines": []}]
        each = [Reply(line["answers"], list(map(tuple, line["lines"])), line["touched"]) for line in lines]
        cpu_seconds = lines[-1]["cpu"] if lines else job.seconds
        return Replies(each, list(map(tuple, first["lines"])), cpu_seconds, finished.output)

    def _needed(self) -> Iterator[Path]:
        """The interpreter and the packages, by each name that leads to them."""
        runtime = self.runtime
        program, *paths = (
            Path(each.replace(TREE, str(self.root)))
            for each in (runtime.command[0], *runtime.paths, *runtime.needs)
        )
        paths += [program.parent, self.root / "node_modules", self.root.parent / "node_modules"]
        while program.is_symlink():
            program = Path(os.path.normpath(program.parent.resolve() / program.readlink()))
            paths.append(program.parent)
        if self.language == "node":
            paths.append(program.parent.parent / "lib")
        for path in filter(Path.exists, paths):
            if not any(Path(place).is_relative_to(path) for place in (Path.home(), *_USERS_PLACES)):
                yield from {path.resolve(), *([] if path.is_relative_to(self.root) else [path])}

    def _permissions(self, readable: list[Path], scratch: Path) -> list[str]:
        major = int(self.runtime.version.lstrip("v").partition(".")[0])
        # A Node before 20 refuses these flags, and so answers nothing.
        flags = ["--permission" if major > 22 else "--experimental-permission", "--allow-worker"]
        outermost = {path for path in readable if not any(parent in readable for parent in path.parents)}
        return [*flags, f"--allow-fs-write={scratch}/*", *(f"--allow-fs-read={path}/*" for path in outermost)]


def _confined(command: list[str], root: Path, readable: list[Path], scratch: Path) -> list[str]:
    """It sees the system's programs and `readable`, and can write only what is thrown away."""
    mounts = bubblewrap.Mounts()
    others = (path for path in Path("/").iterdir() if path.name not in (*_SYSTEM, "dev", "proc", "sys"))
    hidden = [path for path in (*others, Path.home().resolve()) if path.is_dir() and not path.is_symlink()]
    for folder in hidden:
        if folder != folder.parent:
            mounts.scratch(folder)
    for path in readable:
        if any(map(path.is_relative_to, hidden)) and not any(parent in readable for parent in path.parents):
            mounts.read(path)
    mounts.write(scratch)
    return mounts.command(command, root, network=False)
