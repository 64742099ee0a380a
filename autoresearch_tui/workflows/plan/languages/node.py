"""Node projects: their scripts and tools, and node_modules for the worktrees."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from autoresearch_tui.workflows.plan.languages.base import Prerequisite, Toolchain
from autoresearch_tui.workflows.plan.layout import SUFFIXES, Layout, table

_RUNNERS = ("vitest", "jest", "mocha", "ava", "tap", "tape", "uvu", "jasmine", "node --test")
_LINTERS = ("eslint", "xo", "standard", "biome", "oxlint")
_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile", "pnpm add -D"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile", "yarn add -D"),
    "package-lock.json": ("npm", "npm ci --no-audit --no-fund", "npm install --no-save --no-audit --no-fund"),
}
_ONLY_INSPECTS = re.compile(rf"\b(?:{'|'.join(_LINTERS)}|lint|prettier|aud|audit)\b")
_WITHOUT_LOCK = "npm install --no-save --no-package-lock --prefer-offline --no-audit --no-fund"


def detect(layout: Layout) -> Toolchain:
    manifest = layout.data("package.json")
    scripts = {name: text for name, text in table(manifest, "scripts").items() if isinstance(text, str)}
    declared = {*table(manifest, "dependencies"), *table(manifest, "devDependencies")}
    manager = next((names[0] for lock, names in _MANAGERS.items() if lock in layout), "npm")
    found = Toolchain("node", preamble='export PATH="$PWD/node_modules/.bin:$PATH"')
    facts = found.facts
    if (test := _expanded(scripts, "test")) and "no test specified" not in test:
        found.runner = next((name for name in _RUNNERS if re.search(rf"\b{name}\b", test)), f"{manager} test")
        found.check = facts["node_test"] = _test_command(scripts, manager)
        facts["node_test_script"] = test
        # The step that runs the tests, without the linters beside it and a coverage tool around it.
        step = next((step for step in test.split("&&") if found.runner in step), test).strip()
        alone = step[max(step.find(found.runner), 0) :]
        if found.runner == "jest":
            facts["jest"] = alone
        elif found.runner != "vitest":
            facts["node_plain_test"] = alone
        elif any(name.startswith("@vitest/coverage-") for name in declared):
            facts["vitest_covering"] = "vitest run"
    else:
        found.check = "git ls-files -z '*.js' '*.mjs' '*.cjs' | xargs -0 -n 1 node --check"
    found.linter = next((name for name in _LINTERS if name in declared), "")
    if "eslintConfig" in manifest or any(
        re.match(r"\.eslintrc|eslint\.config\.", path) for path in layout.files
    ):
        found.linter = facts["eslint"] = "eslint"
    if "tsconfig.json" in layout:
        facts["tsconfig"] = "tsconfig.json"
    if name := next((name for name in ("bench", "benchmark", "benchmarks", "perf") if name in scripts), None):
        facts["bench"] = f"{manager} run {name}"
        found.benchmarks.append(facts["bench"])
    main = posixpath.normpath(str(manifest.get("main") or _export(manifest.get("exports")) or "index.js"))
    if "build" in scripts:
        facts["node_build"] = f"{manager} run build"
        said = " ".join((main, scripts["build"], layout.text(".gitignore"), layout.text("tsconfig.json")))
        built = (name for name in ("dist", "build", "out", "lib") if re.search(rf"\b{name}\b", said))
        if output := next(
            (name for name in built if not any(p.startswith(f"{name}/") for p in layout.files)), None
        ):
            facts["node_output"] = output
    entries = (main, f"{main}.js", f"{main}/index.js", "src/index.js")
    if entry := next((path for path in entries if path in layout and path.endswith(SUFFIXES["node"])), None):
        facts["node_entry"] = shlex.quote(f"./{entry}")
    return found


def provide(layout: Layout, tools: Sequence[str], *, fresh: bool = False) -> list[Prerequisite]:
    manifest = layout.data("package.json")
    declared = {*table(manifest, "dependencies"), *table(manifest, "devDependencies")}
    modules = layout.project / "node_modules"
    if not (declared or tools) or any(path.startswith("node_modules/") for path in layout.files):
        return []
    # A workspace's links in node_modules lead to the user's checkout.
    is_workspace = "workspaces" in manifest or "pnpm-workspace.yaml" in layout
    if not (fresh or is_workspace) and all((modules / name).exists() for name in (*declared, *tools)):
        return [Prerequisite("Your node_modules is shared with the worktrees.", link="node_modules")]
    extra = shlex.join(tool for tool in tools if tool not in declared)
    setup = f"{_WITHOUT_LOCK} {extra}".strip()
    if locked := next((names for lock, names in _MANAGERS.items() if lock in layout), None):
        setup = locked[1] + f" && {locked[2]} {extra}" * bool(extra)
    return [Prerequisite("Each worktree gets a node_modules of its own.", setup)]


def _test_command(scripts: dict[str, str], manager: str) -> str:
    """Without hooks that only lint or audit: they fail for reasons outside the code, and would be timed too."""
    hooks = [_expanded(scripts, name) for name in ("pretest", "posttest") if name in scripts]
    if hooks and all(_ONLY_INSPECTS.search(step) for hook in hooks for step in hook.split("&&")):
        return "npm test --ignore-scripts"
    return f"{manager} test"


def _expanded(scripts: dict[str, str], name: str) -> str:
    """The script, with the scripts that it calls written out."""
    others = {key: text for key, text in scripts.items() if key != name}
    call = r"\b(?:npm|pnpm|yarn) run ([\w:-]+)(?: --(?= ))?"
    return re.sub(call, lambda found: _expanded(others, found[1]) or found[0], scripts.get(name, ""))


def _export(exports: object) -> str | None:
    if isinstance(exports, dict):
        return next(
            (_export(exports[key]) for key in (".", "import", "default", "require") if key in exports), None
        )
    return exports if isinstance(exports, str) else None
