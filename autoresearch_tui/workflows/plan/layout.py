"""A project's committed files, and the part that each plays."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file

FileRole = Literal["source", "tests", "benchmarks", "prose", "other"]

SUFFIXES = {
    "python": (".py",),
    "node": (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
    "rust": (".rs",),
    "go": (".go",),
}
_OTHER_CODE = (
    ".c .h .cc .cpp .cxx .hpp .cu .s .S .asm .f90 .pyx .java .kt .scala .cs .fs .rb .php .swift .zig .nim .hs .ml "
    ".ex .lua .jl .sh .sql .vue .svelte"
)
CODE = (*(suffix for suffixes in SUFFIXES.values() for suffix in suffixes), *_OTHER_CODE.split())
PROSE = (".md", ".rst", ".adoc")

TEST_FOLDERS = ("tests", "test", "__tests__", "spec", "testdata", "e2e")
BENCHMARK_FOLDERS = ("benchmarks", "benchmark", "benches", "bench", "perf")
TEST_FILES = (
    "test_*.py",
    "*_test.*",
    "*.test.*",
    "*.spec.*",
    "*.test-d.ts",
    "conftest.py",
    "test.*",
    "tests.*",
)
BENCHMARK_FILES = (
    "bench.*",
    "bench_*",
    "bench-*",
    "benchmark*.*",
    "*_bench.*",
    "*_benchmark.*",
    "*_benchmarks.*",
    "*.bench.*",
)
_NOT_THE_PRODUCT = re.compile(
    r"(?:^|/)(?:\.|(?:vendor|_vendor|third_party|node_modules)/)"
    r"|^(?:docs?|examples?|samples?|scripts|tools|dist|build|experiments)/"
    r"|(?:^|/)(?:setup|noxfile|conf|_version)\.py$|\.config\.\w+$|\.min\.js$|\.d\.[cm]?ts$|^(?:gulp|Grunt)file|^build\.\w+$"
)
_PROGRAM = re.compile(r"(?:\b(?:node|tsx|ts-node|bun|bash|sh|python3?)(?: +--\S+)*|--config| -c) +([\w./-]+)")
_RECORDS = re.compile(r"(?i)(?:^|/)(?:\.|(?:change|history|news|licen[cs]e|authors|notice|code.of.conduct))")


def role_of(path: str) -> FileRole:
    pure = PurePosixPath(path)
    folders = set(pure.parts[:-1])
    is_code = pure.suffix in CODE
    if folders.intersection(BENCHMARK_FOLDERS):
        return "benchmarks"
    if folders.intersection(TEST_FOLDERS) or (is_code and any(map(pure.match, TEST_FILES))):
        return "tests"
    if is_code and any(map(pure.match, BENCHMARK_FILES)):
        return "benchmarks"
    if is_code and not _NOT_THE_PRODUCT.search(path):
        return "source"
    return "prose" if pure.suffix in PROSE and not _RECORDS.search(path) else "other"


class Layout:
    """A manifest that cannot be read counts as empty: detection only suggests, and the dry run decides."""

    def __init__(self, project: Path, files: Iterable[str]) -> None:
        self.project = project
        self.files = sorted(files)
        self._present = set(self.files)

    def __contains__(self, path: str) -> bool:
        return path in self._present

    @cached_property
    def roles(self) -> dict[str, FileRole]:
        return {
            path: "other" if is_protected(path) or path in self.build_scripts else role_of(path)
            for path in self.files
        }

    @cached_property
    def build_scripts(self) -> list[str]:
        """The programs that package.json runs to build. What they are given to build is source."""
        scripts = table(self.data("package.json"), "scripts").items()
        commands = " ; ".join(
            str(text) for name, text in scripts if re.search("build|bundle|compile|prepare", name)
        )
        names = (posixpath.normpath(name) for name in _PROGRAM.findall(commands))
        paths = (name + ending for name in names for ending in ("", ".js", "/index.js"))
        return [path for path in paths if path in self and not path.startswith(("src/", "lib/"))]

    def playing(self, role: FileRole, suffixes: tuple[str, ...] = ("",)) -> list[str]:
        return [path for path, played in self.roles.items() if played == role and path.endswith(suffixes)]

    def text(self, path: str) -> str:
        try:
            return read_typed_file(self.project / path) if path in self else ""
        except UserError:
            return ""

    def data(self, path: str) -> dict[str, Any]:
        try:
            parsed = (json.loads if path.endswith(".json") else tomllib.loads)(self.text(path))
        except (ValueError, RecursionError):
            return {}
        return parsed if isinstance(parsed, dict) else {}


def table(data: object, *keys: str) -> dict[str, Any]:
    """The table under these keys of a manifest, whatever shape the manifest has."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def strings(data: object) -> list[str]:
    return [item for item in data if isinstance(item, str)] if isinstance(data, list) else []
