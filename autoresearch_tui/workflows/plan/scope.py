"""The Scope phase: globs to suggest, and what they match."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from autoresearch_tui.contract.contract import Contract
from autoresearch_tui.contract.globs import compile_globs, glob_fault, literal_glob
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workflows.plan import layout as parts
from autoresearch_tui.workflows.plan.catalogue import Edits
from autoresearch_tui.workflows.plan.layout import Layout

_MANY_FILES, _TOO_MANY_FILES = 50, 100
_MOST_LITERAL_FILES = 4
_PRINTS = re.compile(r"(?i)print|echo|console\.log|logg")
_TYPED_GLOB = re.compile(r'"[^"]+"|(?:\{[^{}]*\}|[^\s,"])+')


@dataclass(frozen=True)
class Scope:
    globs: tuple[str, ...] = ()
    off_limits: tuple[str, ...] = ()

    def files(self, layout: Layout) -> list[str]:
        return _matching(self, layout)

    def warnings(self, layout: Layout) -> list[str]:
        files = self.files(layout)
        roles = {layout.roles[path] for path in files}
        warnings = []
        if len(files) > _TOO_MANY_FILES:
            warnings.append(
                f"{counted(len(files), 'file')} spread an agent thin. Narrow the scope if you can."
            )
        elif len(files) > _MANY_FILES:
            warnings.append(f"{counted(len(files), 'file')} is a wide scope.")
        if "source" in roles and roles & {"tests", "benchmarks"}:
            warnings.append(
                "Tests or benchmarks are in scope with the source, so the agent could weaken them."
            )
        return warnings

    def pathspecs(self, layout: Layout, suffixes: Sequence[str]) -> str:
        """For git, as shell text: the files of these types, wherever in the scope the agent may add one."""
        present = sorted({PurePosixPath(path).suffix for path in self.files(layout)}.intersection(suffixes))
        specs: list[str] = []
        for pattern in compile_globs(self.globs).patterns:
            rule = str(pattern.pattern).removeprefix("!")
            if not pattern.include:
                continue
            path = re.sub(r"\\(.)", r"\1", rule).strip("/")
            if path in layout:
                specs += [f":(literal){path}"] * path.endswith(tuple(present))
                continue
            folder = re.sub(r"[^/]*[*?\[].*", "", f"{rule.strip('/')}/")
            folder = folder if any(file.startswith(folder) for file in layout.files) else ""
            depth = "" if re.fullmatch(r"/\*\.\w+", rule) else "**/"
            specs += [f":(glob){folder}{depth}*{suffix}" for suffix in present]
        if not specs:
            return ""
        excluded = [glob for glob in self.off_limits if re.fullmatch(r"[\w*.-]+/?", glob)]
        excluded = [
            glob
            for glob in excluded
            if Scope(self.globs).files(layout) != Scope(self.globs, (glob,)).files(layout)
        ]
        specs += [f":(glob,exclude)**/{glob}{'**' * glob.endswith('/')}" for glob in excluded]
        return shlex.join(dict.fromkeys(specs))


@lru_cache(maxsize=64)
def _matching(scope: Scope, layout: Layout) -> list[str]:
    for glob in (*scope.globs, *scope.off_limits):
        if fault := glob_fault(glob):
            raise UserError(f"The glob `{one_line(glob, 80)}` {fault}")
    guard = PathGuard(Contract("", scope=scope.globs, off_limits=scope.off_limits))
    return [path for path in layout.files if guard.judge(path) is Access.ALLOWED]


def computing_metric(in_scope: Layout, script: str, metric: str) -> list[str]:
    """The files that print the metric, or that the script runs to read a number from."""
    if re.search(rf"^measure (?!read)\w+ {re.escape(metric)}\b", script, re.MULTILINE):
        return []  # The number is taken from outside.
    words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", script)}
    signs = [r"METRIC +[^\s=]+="]
    if "_" in metric:  # A plain word such as `time` is in any code.
        signs.append(rf"\b{re.escape(metric).replace('_', '[_ ]')}\b")
    sign = re.compile("|".join(signs))
    return [
        path
        for path in in_scope.files
        if path.endswith(parts.CODE)
        and (sign.search(text := in_scope.text(path)) or (path in words and _PRINTS.search(text)))
    ]


def split_globs(text: str) -> tuple[str, ...]:
    """As typed on one line: apart by spaces or commas, and in double quotes if they hold one."""
    return tuple(glob.strip('"') for glob in _TYPED_GLOB.findall(text))


def join_globs(globs: Sequence[str]) -> str:
    return " ".join(glob if _TYPED_GLOB.fullmatch(glob) else f'"{glob}"' for glob in globs)


def suggest_scope(layout: Layout, edits: Edits) -> Scope:
    """Tests and benchmarks are off limits, unless the work is to write tests."""
    benchmarks = _present(layout, "benchmarks", parts.BENCHMARK_FOLDERS, parts.BENCHMARK_FILES)
    tests = _present(layout, "tests", parts.TEST_FOLDERS, parts.TEST_FILES)
    if edits == "tests":
        rust = ["tests/"] if "Cargo.toml" in layout and "tests/" not in tests else []
        return Scope((*tests, *rust), benchmarks)
    globs = tuple(covering(layout.playing(edits)))
    building = map(literal_glob, compile_globs(globs).match_files(layout.build_scripts))
    return Scope(globs, (*tests, *benchmarks, *building))


def other_globs(layout: Layout) -> list[str]:
    """Less likely choices: each folder of source by itself, the documents, everything."""
    sources = layout.playing("source")
    folders = sorted(
        {str(PurePosixPath(path).parent) for path in sources} - {"."}, key=lambda name: name.count("/")
    )
    narrower = [literal_glob(f"{folder}/") for folder in folders[:8]] if len(folders) > 1 else []
    return [*narrower, *covering(layout.playing("prose")), "."]


def covering(paths: Sequence[str]) -> list[str]:
    """A glob for each top folder, by suffix, so that no settings for a tool come into scope."""
    by_folder = defaultdict(list)
    for path in map(PurePosixPath, paths):
        by_folder[path.parts[0] if len(path.parts) > 1 else ""].append(path)
    globs = []
    for folder, files in sorted(by_folder.items(), key=lambda item: -len(item[1])):
        suffixes = sorted({path.suffix[1:] for path in files})
        ending = suffixes[0] if len(suffixes) == 1 else f"{{{','.join(suffixes)}}}"
        if folder:
            globs.append(f"{literal_glob(f'{folder}/x').removesuffix('x')}**/*.{ending}")
        elif len(files) <= _MOST_LITERAL_FILES:
            globs += [literal_glob(path.name) for path in files]
        else:
            globs.append(f"/*.{ending}")
    return globs


def _present(
    layout: Layout, role: parts.FileRole, folders: Sequence[str], files: Sequence[str]
) -> tuple[str, ...]:
    """The fewest of these globs that cover the files with this role."""
    left, globs = layout.playing(role), []
    for glob in (*(f"{folder}/" for folder in folders), *files):
        if matched := set(compile_globs([glob]).match_files(left)):
            globs.append(glob)
            left = [path for path in left if path not in matched]
    return tuple(globs)
