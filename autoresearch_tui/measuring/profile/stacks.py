"""From sampled stacks, whichever profiler took them, to hot spots."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from autoresearch_tui.readings.hot_spots import MAX_HOT_SPOTS, HotSpot, Profile

_SMALLEST_SHARE = 0.01
_CALLERS = _LINES = 3
_SMALLEST_LINE_SHARE = 0.02


class Frame(NamedTuple):
    function: str
    file: str = ""
    """Empty unless it is one of the project's."""
    line: int = 0
    at: int = 0
    """The line that was running, if the profiler tells."""


Stack = tuple[Frame, ...]
"""Innermost first."""
Process = list[tuple[Stack, float]]
"""The seconds spent in each stack."""
Locate = Callable[[str], str]
"""The project's name for an absolute path, or nothing."""


def locator(folder: Path, files: Collection[str]) -> Locate:
    root, known = folder.resolve(), set(files)

    @cache
    def locate(name: str) -> str:
        path = Path(name).resolve()
        if path.is_relative_to(root) and (inside := path.relative_to(root).as_posix()) in known:
            return inside
        # The set-up or the benchmark may install a copy.
        _, is_installed, module = name.rpartition("/site-packages/")
        sources = (module, f"src/{module}") if is_installed and path.is_relative_to(root) else ()
        return next((source for source in sources if source in known), "")

    return locate


def summarise(processes: Iterable[Process], in_scope: Callable[[str], bool]) -> Profile:
    """Time goes to the innermost function in scope, since only that can be changed."""
    in_scope = cache(in_scope)
    total = 0.0
    own: dict[Frame, float] = defaultdict(float)
    callers: dict[Frame, Counter[tuple[str, ...]]] = defaultdict(Counter)
    callees: dict[Frame, Counter[str]] = defaultdict(Counter)
    lines: dict[Frame, Counter[int]] = defaultdict(Counter)
    for process in processes:
        if not any(frame.file for stack, _ in process for frame in stack):
            continue  # A compiler or a package manager.
        for stack, seconds in process:
            total += seconds
            depth = next((n for n, frame in enumerate(stack) if frame.file and in_scope(frame.file)), None)
            if depth is None:
                continue
            frame, microseconds = stack[depth]._replace(at=0), round(seconds * 1e6)
            own[frame] += seconds
            lines[frame][stack[depth].at] += microseconds
            above = dict.fromkeys(
                each.function for each in stack[depth:] if each.file and each[:3] != frame[:3]
            )
            callers[frame][tuple(above)[:_CALLERS]] += microseconds
            callees[frame][stack[depth - 1].function if depth else ""] += microseconds
    spots = []
    for frame in sorted(own, key=lambda frame: -own[frame])[:MAX_HOT_SPOTS]:
        if total > 0 and (share := own[frame] / total) >= _SMALLEST_SHARE:
            callee, part = callees[frame].most_common(1)[0]
            mostly_in = callee if 2 * part > callees[frame].total() else ""
            shares = ((at, round(spent / 1e6 / total, 4)) for at, spent in lines[frame].most_common(_LINES))
            hot = tuple(line for line in shares if line[0] and line[1] >= _SMALLEST_LINE_SHARE)
            chain = callers[frame].most_common(1)[0][0]
            spots.append(HotSpot(*frame[:3], round(share, 4), chain, mostly_in, hot))
    return Profile(tuple(spots), round(total, 4))
