import itertools
import subprocess

import pytest

from autoresearch_tui.contract.contract import Contract
from autoresearch_tui.contract.globs import literal_glob
from autoresearch_tui.contract.paths import Access, PathGuard, is_by_product


def guard(*scope, off_limits=()):
    return PathGuard(Contract("goal", scope=scope, off_limits=off_limits))


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        (".", ["a", ".hidden", "a/b/c", "line\nbreak"], ["../a", "a/../../b", "/etc/hosts"]),
        ("./", ["a", "a/b"], ["../a"]),
        ("./a.py", ["a.py", "./a.py"], ["b/a.py"]),
        ("src", ["src/a", "src/b/c"], ["src2/a", "src/../a"]),
        ("src\\core", ["src/core/a"], ["src/a"]),
        ("src/*.{c,h}", ["src/a.c", "src/a.h"], ["src/a.o"]),
        ("caf\u00e9.py", ["cafe\u0301.py"], ["cafe.py"]),
        ("#notes", ["#notes"], ["notes"]),
        (literal_glob("[a]*{b,c}.py"), ["[a]*{b,c}.py"], ["ab.py", "x/[a]*{b,c}.py"]),
    ],
)
def test_scope(glob, inside, outside):
    assert {guard(glob).judge(path) for path in inside} == {Access.ALLOWED}
    assert {guard(glob).judge(path) for path in outside} == {Access.OUT_OF_SCOPE}


@pytest.mark.parametrize(
    "globs",
    [["a"], ["/a"], ["a/"], ["*.py"], ["a/*.py"], ["a/**"], ["**/b/x.py"], ["[ab]/?.c"], ["*.py", "!b/x.py"]],
)
def test_globs_match_what_git_matches(tmp_path, globs):
    folders = [
        "/".join((*parts, "")) for depth in range(3) for parts in itertools.product("ab", repeat=depth)
    ]
    paths = [folder + name for folder in folders for name in ("x.py", "y.c", "a")]
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("\n".join(globs))
    ignored = subprocess.run(["git", "check-ignore", *paths], cwd=tmp_path, capture_output=True, text=True)
    assert [path for path in paths if guard(*globs).judge(path) is Access.ALLOWED] == ignored.stdout.split()


def test_off_limits_outranks_scope():
    paths = guard(".", off_limits=("tests/", "!tests/helper.py"))
    assert paths.judge("tests/test_a.py") is Access.OFF_LIMITS
    assert paths.judge("tests/helper.py") is Access.ALLOWED


def test_no_scope_opens_a_protected_path():
    protected = """.autoresearch/autoresearch.sh .Autoresearch/x .git .git/config ../.git/HEAD
        web/node_modules/a.js .env api/.env.local .npmrc .pypirc .netrc .aws/credentials
        keys/id_ed25519 a.pem a.key a.p12 a.PFX"""
    assert [path for path in protected.split() if guard(".", path).judge(path) is not Access.PROTECTED] == []
    similar = [".gitignore", ".github/ci.yml", "env.py", "keys.py", "monkey", "autoresearch/a.py"]
    assert {guard(".").judge(path) for path in similar} == {Access.ALLOWED}


def test_by_products():
    left_behind = """src/__pycache__/a.cpython-311.pyc a.pyc .pytest_cache/v/x .coverage
        .coverage.host.1 a/.DS_Store
        src/.a.py.swp a.py~ #a.py# app.egg-info/PKG-INFO .claude/settings.local.json .aider.chat.history.md"""
    assert [path for path in left_behind.split() if not is_by_product(path)] == []
    assert not any(map(is_by_product, ["cache.py", "src/cache/a.py", ".coveragerc", "conftest.py", ".env"]))
