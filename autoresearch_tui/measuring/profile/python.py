"""Reads what hooks/sitecustomize.py has sampled."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from autoresearch_tui.measuring.profile.stacks import Frame, Locate, Process, Stack

SUFFIXES = (".py",)
_PART_OF_ITS_CALLER = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")
_IMPORT = Frame("import")
_ALL_ITS_WORK = 0.9
_COMPILING = "source_to_code\x1f"
"""Only the first run in a tree compiles what it imports."""
_WAITS_FOR_OTHERS = re.compile(
    r"/python[\d.]+t?/(?:threading|subprocess|selectors|queue|concurrent/futures/thread"
    r"|multiprocessing/(?:connection|popen_fork|synchronize))\.py\x1f"
)


def read(scratch: Path, locate: Locate) -> Iterator[Process]:
    @cache
    def frame(field: str) -> Frame:
        function, path, line, at = field.split("\x1f")
        function, file = function.replace(".<locals>", ""), locate(path)
        if file:
            return Frame(function, file, int(line), int(at))
        module = Path(path).parent.name if path.endswith("/__init__.py") else Path(path).stem
        return _IMPORT if "<frozen importlib" in path else Frame(f"{module}.{function}")

    for recording in scratch.glob("*.stacks"):
        process: Process = []
        with recording.open(encoding="utf-8", errors="replace", newline="\n") as lines:
            for line in lines:
                if _COMPILING in line:
                    continue
                seconds, *fields = line.rstrip("\n").split("\x1e")
                with suppress(ValueError):  # A kill may tear the last line.
                    stack = tuple(
                        f for f in map(frame, fields) if not f.function.endswith(_PART_OF_ITS_CALLER)
                    )
                    # What it waits for is counted itself, and a library's own threads mostly idle.
                    if stack and not _WAITS_FOR_OTHERS.search(fields[0]) and not _is_librarys_thread(stack):
                        process.append((stack, float(seconds)))
        yield process


def without_first_imports(processes: Sequence[Process]) -> tuple[list[Process], float]:
    """And the share that they took. They stay where they are nearly all that the benchmark does."""
    ours = [process for process in processes if any(frame.file for stack, _ in process for frame in stack)]
    rest = [[sample for sample in process if not _is_first_import(sample[0])] for process in ours]
    total, left = (sum(seconds for process in each for _, seconds in process) for each in (ours, rest))
    share = 1 - left / total if total else 0
    return (rest, share) if share < _ALL_ITS_WORK else (ours, 0)


def _is_first_import(stack: Stack) -> bool:
    """As opposed to one that a function of the project makes."""
    if _IMPORT not in stack:
        return False
    importers = stack[len(stack) - stack[::-1].index(_IMPORT) :]
    return all(frame.function == "<module>" for frame in importers if frame.file)


def _is_librarys_thread(stack: Stack) -> bool:
    return stack[-1].function.startswith("threading.") and not any(frame.file for frame in stack)
