"""Profiles native code with Linux's perf."""

import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from autoresearch_tui.files import read_end
from autoresearch_tui.measuring.profile.stacks import Frame, Process, Stack
from autoresearch_tui.system import process

SUFFIXES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".rs", ".go", ".zig")
_HERTZ = 199
_LARGEST_SOURCE = 2 << 20
_FRAME = re.compile(r"\s+[0-9a-f]+ (.+) \((.*)\)$")
_SYSTEM = re.compile(r"\[|/(?:usr|lib|lib64|bin|nix)/|.*/(?:\.rustup|pkg/tool)/")
_LIBRARIES = ("std", "core", "alloc", "runtime", "__gnu_cxx")
_DEFINITION = re.compile(
    r"\b(?:fn|func)\s+(?:\([^()]*\)\s*)?(\w+)"
    r"|\b(\w++)\s*+\((?:[^(){};]|\([^(){};]*+\)){0,500}+\)[\w\s]{0,60}+\{"
)


def recording(scratch: Path) -> list[str]:
    """What goes before the command. Optimised code has no frame pointers, and a VM no hardware counters."""
    options = f"-q --no-buildid-cache -e cpu-clock:u -F {_HERTZ} --call-graph dwarf,4096"
    return ["perf", "record", *options.split(), "-o", str(scratch / "perf.data"), "--"]


def obstacle(scratch: Path) -> str:
    if not shutil.which("perf"):
        return "native code needs `perf`, which is not installed"
    if not process.run([*recording(scratch), "true"], cwd=scratch, timeout=20).ok:
        return "`perf record` fails here; see `sysctl kernel.perf_event_paranoid`, which must be 2 or less"
    return ""


def read(
    scratch: Path, folder: Path, files: Iterable[str], seconds: float, cancelled: Callable[[], bool]
) -> list[Process]:
    definitions = _Definitions(folder, files)
    samples: dict[str, Counter[Stack]] = defaultdict(Counter)

    @cache
    def frame(symbol: str, binary: str) -> Frame:
        is_foreign = _SYSTEM.match(binary) and not Path(binary).is_relative_to(folder.resolve())
        return Frame(symbol) if is_foreign else definitions.find(symbol)

    script = "perf script -i perf.data -F pid,ip,sym,dso > perf.txt"
    # perf would otherwise ask the network for symbols.
    process.run(script, cwd=scratch, env={"DEBUGINFOD_URLS": ""}, timeout=seconds, cancelled=cancelled)
    with (scratch / "perf.txt").open(errors="replace") as lines:
        pid, stack = "", list[Frame]()
        for line in lines:
            if found := _FRAME.match(line):
                stack.append(frame(found[1], found[2]))
            elif line.strip():
                pid = line.strip()
            else:
                samples[pid][tuple(stack)] += 1
                stack = []
    return [[(stack, count / _HERTZ) for stack, count in each.items()] for each in samples.values()]


class _Definitions:
    """Finds a symbol in the sources by its name, since a release build records no lines."""

    def __init__(self, folder: Path, files: Iterable[str]) -> None:
        self._folder = folder
        self._places: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for file in (file for file in files if file.endswith(SUFFIXES)):
            source, line, position = read_end(folder / file, _LARGEST_SOURCE), 1, 0
            for found in _DEFINITION.finditer(source):
                line, position = line + source.count("\n", position, found.start()), found.start()
                if found[1] or not file.endswith((".rs", ".go", ".zig")):
                    self._places[found[1] or found[2]].append((file, line))

    def find(self, symbol: str) -> Frame:
        *owners, name = _path_of(symbol) or [symbol]
        places = [] if owners and owners[0] in _LIBRARIES else self._places.get(name, [])
        for owner in reversed(owners):
            if len({file for file, _ in places}) > 1:
                named = [place for place in places if owner in Path(place[0]).with_suffix("").parts]
                places = named or [p for p in places if owner in read_end(self._folder / p[0])] or places
        # Where several files define the name, to pick one would be a guess.
        if len({file for file, _ in places}) != 1:
            return Frame(symbol)
        is_method = owners and owners[-1][0].isupper()
        return Frame(f"{owners[-1]}::{name}" if is_method else name, *places[0])


def _path_of(symbol: str) -> list[str]:
    """The names in `ns::Type<T>::f`, `<Type as Trait>::f`, `pkg.(*Type).f` or `f.constprop.0`."""
    symbol = re.sub(r"::h[0-9a-f]{16}$|\.(?:constprop|isra|part|cold|llvm|lto_priv|func\d).*", "", symbol)
    symbol = re.sub(r"^<(.+?)(?: as .+)?>(?=::\w+$)", r"\1", symbol)
    changes = 1
    while changes:
        symbol, changes = re.subn(r"<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}", "", symbol)
    return re.findall(r"\w+", symbol)
