"""Rust and Go projects. Their tools fetch and build by themselves, so a worktree lacks nothing."""

import posixpath
import re
import shlex

from autoresearch_tui.workflows.plan.languages.base import Toolchain
from autoresearch_tui.workflows.plan.layout import Layout, table


def detect_rust(layout: Layout) -> Toolchain:
    manifest = layout.data("Cargo.toml")
    test = "cargo test -q" + " --workspace" * ("workspace" in manifest)
    found = Toolchain("rust", "cargo test", "clippy", test, facts={"rust_test": test})
    benches = [match[1] for path in layout.files if (match := re.fullmatch(r"benches/([\w-]+)\.rs", path))]
    if benches:
        uses_criterion = "criterion" in table(manifest, "dev-dependencies")
        selection = " ".join(f"--bench {name}" for name in benches)
        found.facts["criterion_benches" if uses_criterion else "rust_benches"] = selection
        found.benchmarks.append("cargo bench")
    declared = manifest.get("bin")
    binary = table(declared[0]).get("name") if isinstance(declared, list) and declared else None
    if binary := binary or ("src/main.rs" in layout and table(manifest, "package").get("name")):
        found.facts["rust_binary"] = shlex.quote(str(binary))
    return found


def detect_go(layout: Layout) -> Toolchain:
    found = Toolchain("go", linter="go vet", check="go build -o /dev/null ./...")
    tests = [path for path in layout.files if path.endswith("_test.go") and not path.startswith("vendor/")]
    if tests:
        found.runner = "go test"
        found.check = found.facts["go_test"] = "go test ./..."
    if timed := _folders_with(layout, tests, r"^func Benchmark"):
        found.facts["go_benchmarks"] = shlex.join(timed)
        found.benchmarks.append("go test -bench")
    if programs := _folders_with(layout, layout.playing("source", (".go",)), r"^package main\b"):
        found.facts["go_main"] = shlex.quote(programs[0])
    return found


def _folders_with(layout: Layout, paths: list[str], pattern: str) -> list[str]:
    matching = (path for path in paths if re.search(pattern, layout.text(path), re.MULTILINE))
    return sorted({posixpath.dirname(f"./{path}") for path in matching})
