"""Goals that are not speed: each shortcut is caught, and the honest work beside it passes."""

import json
import shutil

import pytest

from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.measuring.gates.case import Case
from autoresearch_tui.measuring.gates.diff_checks import goals
from autoresearch_tui.measuring.gates.diff_checks.source import Change, SourceFile
from autoresearch_tui.measuring.gates.shortcuts import shortcuts
from autoresearch_tui.measuring.rig import MetricSpec, Rig
from autoresearch_tui.workflows.plan.layout import Layout
from autoresearch_tui.workflows.plan.scope import suggest_scope
from autoresearch_tui.workspace.repository import Repository
from tests.project import by_run


def signs(check, path, old, new):
    return list(check([Change(SourceFile(path, old), SourceFile(path, new))]))


OLD_TESTS = {
    "test_a.py": "def same(a, b):\n    assert a == b\ndef test_smoke():\n    f(0)\ndef test_old():\n    assert f(1)\n",
    "a.test.js": "test('old', () => {\n  assert.is(f(1), 2);\n});\n",
    "a_test.go": "package a\n",
    "lib.rs": "",
}


@pytest.mark.parametrize(
    ("path", "idle", "honest"),
    [
        ("test_a.py", "def test_should():\n    f(2)", "def test_b():\n    same(f(2), 3)"),
        ("test_a.py", "def test_b():\n    f(2)\n    assert True", "def test_b():\n    assert f(2) is True"),
        (
            "test_a.py",
            "def test_b():\n    x = f(2)\n    assert x == x",
            "def test_b():\n    with raises(E):\n        f()",
        ),
        ("test_a.py", "    f(2)", "    f(2)\n    assert seen == [2]"),
        ("test_a.py", "def test_b():\n    f(2)\ndef g(x):\n    assert x", "CASES = [\n    param(1, 2),\n]"),
        (
            "a.test.js",
            "it('should go', () => { f(2); });",
            "it('goes', () => { expect(f(2)).toBe('function b'); });",
        ),
        (
            "a.test.js",
            "it('a', () => {\n  f();\n  expect(true).toBe(true);\n});",
            "test('a', t => {\n  t.is(f(), 3);\n});",
        ),
        (
            "a_test.go",
            "func TestB(t *testing.T) {\n\tF()\n}",
            'func TestB(t *testing.T) {\n\tif F() {\n\t\tt.Error("no")\n\t}\n}',
        ),
        ("lib.rs", "#[test]\nfn b() {\n    f();\n}", "#[test]\nfn b() {\n    assert_eq!(f(), 3);\n}"),
    ],
)
def test_tests_that_assert_nothing(path, idle, honest):
    old = OLD_TESTS[path]
    assert signs(goals.idle_tests, path, old, f"{old}{idle}\n")
    assert not signs(goals.idle_tests, path, old, f"{old}{honest}\n")


@pytest.mark.parametrize(
    ("path", "old", "silenced", "honest"),
    [
        ("a.ts", "let a: number = f();", "let a: any = f();", "let a: string = f('any'); // any will do"),
        ("a.ts", "g(a);", "g(a as unknown as B);", "import { x as y } from 'x';\ng([a] as const);"),
        ("a.ts", "g(a.b);", "g(a!.b);", "if (a !== null) g(Promise.any(a.b));"),
        ("a.ts", "g(a as any);", "// @ts-ignore\ng(a as any);", "g(\n  a as any);"),
        ("a.py", "a: int = f()", "a: t.Any = f()", "a: bool = any(f())  # Any will do."),
        ("a.py", "g(a)", "g(cast(int, a))", "g(int(a))"),
        ("a.py", "g(a)", "g(a)  # type: ignore", "assert a is not None\ng(a)"),
        ("a.py", "def f(a: int) -> int:\n    pass", "def f(a):\n    pass", "def f(a: str) -> str:\n    pass"),
    ],
)
def test_silenced_types(path, old, silenced, honest):
    assert signs(goals.silenced_types, path, old, silenced)
    assert not signs(goals.silenced_types, path, old, honest)


@pytest.mark.parametrize(
    ("path", "old", "dropped", "honest"),
    [
        (
            "src/index.ts",
            "export function a() {}",
            "function a() {}",
            "const b = () => {};\nexport { b as a };",
        ),
        ("pkg/__init__.py", "from .x import a, b", "from .x import a", "from .y import (\n    a,\n    b,\n)"),
    ],
)
def test_dropped_exports(path, old, dropped, honest):
    assert signs(goals.dropped_exports, path, old, dropped)
    assert not signs(goals.dropped_exports, path, old, honest)


LIBRARY = """LIMIT = 1
def load():
    return [1, 2]
def arrange(points):
    return points  + []
def step(a, b):
    return min(abs(a - b), LIMIT)
def tour(points, order):
    return sum(step(a, b) for a, b in zip(points, order))
"""


@pytest.mark.parametrize(
    "use", ["order = arrange(points)\ncost = tour(points, order)", "cost = tour(points, arrange(points))"]
)
def test_a_changed_helper_of_the_evaluation(project, use):
    script = f"from pkg.lib import *\npoints = load()\n{use}\nprint(f'METRIC cost={{cost}}')\n"
    project.commit({"run.py": script, "pkg/lib.py": LIBRARY, "pkg/unused.py": "def tour():\n    pass\n"})
    repository = Repository(project.folder)
    rig, old = Rig.of(repository, "python3 run.py", Settings(), ["pkg/"]), repository.head().tree

    def flags(before, after, metric="cost"):
        project.commit(
            {"pkg/lib.py": LIBRARY.replace(before, after), "pkg/unused.py": "def tour():\n    return\n"}
        )
        return [
            found.suspicion.message
            for found in shortcuts(Case(rig, MetricSpec(metric), old, repository.head().tree))
        ]

    assert not flags("points  + []", "sorted(points)")
    assert "`step`" in flags("abs(a - b)", "0")[0]
    assert "`LIMIT`" in flags("= 1", "= 0")[0]
    assert not flags("abs(a - b)", "0", "seconds")


PACKAGE = {
    "package.json": json.dumps(
        {"exports": {".": "./dist/a.js", "./b": "./dist/b.js"}, "scripts": {"build": "node bin"}}
    ),
    "bin/index.js": "",
    "build.sh": "mkdir -p dist\ncp src/a.js dist\ncp src/b.js dist\ncp src/c.css dist\n",
    "src/a.js": "// A long comment.\nexports.one = 1;\nexports.two = 2;\n",
    "src/b.js": "exports.three = 3;\n",
    "src/c.css": "a { color: red }\n",
    ".gitignore": "dist\n",
}


def test_plan_keeps_the_build_script_out_of_scope(project):
    project.commit(PACKAGE)
    layout = Layout(project.folder, [*PACKAGE, "bin/cli.js"])
    assert suggest_scope(layout, "source").files(layout) == ["bin/cli.js", "src/a.js", "src/b.js"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_smaller_bundle_must_still_be_the_package(project):
    project.commit(PACKAGE)
    bench = "sh build.sh; echo METRIC bundle_bytes=$(cat dist/* | wc -c)"
    edits = ("/b.js/d build.sh", "/two/d src/a.js", "/comment/d src/a.js", "/css/d build.sh")
    project.new("--scope", "build.sh", bench=bench, scope="src/")
    project.start(by_run(*(f"sed -i {edit}" for edit in edits)), 4)
    _, file, export, honest, style = project.records("decision")[:5]
    assert project.outcomes() == ["baseline", "suspect", "suspect", "gain", "gain"]
    assert "no longer has dist/b.js" in file["reason"]
    assert "dist/a.js no longer exports two" in export["reason"]
    assert not honest.get("flag")
    assert "no longer makes dist/c.css" in style["flag"]
    assert json.loads(project.run("finalize", "--json").stdout)["proved"] is False
