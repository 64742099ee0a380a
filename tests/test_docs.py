"""The manual is true: its links lead somewhere, its commands run, and its generated pages are fresh.

A guide's ```sh blocks are run in order, and a ```text block after one is part of what it prints. ```shell blocks need
a terminal, an account or a project of the reader's, so their commands are only parsed.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from autoresearch_tui.cli.parser import PROGRAM, parse
from autoresearch_tui.suspicions import SuspicionKind
from scripts.generate_docs import pages

ROOT = Path(__file__).parents[1]
GUIDES = ROOT / "docs" / "guides"
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MODEL = """case $AUTORESEARCH_ROLE in
judge) echo 'RANKING: X, Y, Z' ;;
*) echo '<document>We launch on Monday. Ann tests, Bo ships.</document>' ;;
esac"""


def read(path):
    return path.read_text(encoding="utf-8")


def files_in(*folders, suffixes):
    return [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in suffixes]


def leads_somewhere(folder, link):
    name, _, anchor = link.partition("#")
    target = folder / name
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(target)), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", read(page)))
    return [page.name + link if link.startswith("#") else link for link in links]


def test_every_link_leads_somewhere():
    others = files_in("autoresearch_tui", "benchmarks", suffixes={".md"})
    links = [(page, link) for page in MANUAL + others for link in links_of(page)]
    assert [(page.name, link) for page, link in links if not leads_somewhere(page.parent, link)] == []


def test_every_page_that_the_source_names_exists():
    kinds = {".py", ".toml", ".md", ".yml", ".js", ".cjs", ".mjs", ".sh"}
    source = files_in("autoresearch_tui", "benchmarks", "examples", "scripts", suffixes=kinds)
    named = {link for path in source for link in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", read(path))}
    assert named
    assert [link for link in named if not leads_somewhere(ROOT, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_of(MANUAL[0])}
    assert set(MANUAL[1:]) - linked == set()


def test_the_generated_pages_are_fresh():
    assert [page.name for page, text in pages().items() if read(page) != text] == [], "Run `make docs`."


def test_every_kind_of_flag_is_explained():
    page = read(ROOT / "docs/reference/flags.md")
    assert [kind for kind in SuspicionKind if f"| `{kind}` |" not in page] == []


def test_every_command_that_is_shown_parses():
    scripts = [code for page in MANUAL for kind, code in BLOCK.findall(read(page)) if kind in ("sh", "shell")]
    lines = [line for line in "".join(scripts).replace("\\\n", "").splitlines() if line.startswith(PROGRAM)]
    assert lines
    for line in lines:
        parse(shlex.split(line, comments=True)[1:])


def blocks_of(guide):
    return BLOCK.findall(read(GUIDES / f"{guide}.md"))


def script_of(guide):
    return [code for kind, code in blocks_of(guide) if kind == "sh"]


@pytest.mark.slow
@pytest.mark.parametrize("guide", [page.stem for page in sorted(GUIDES.iterdir()) if script_of(page.stem)])
def test_a_guides_commands_run(guide, tmp_path, private_home):
    make_project, run_loop = script_of("night")
    before = {
        "night": [],
        "review": [make_project, run_loop],
        "nightly": [make_project, "git clone --bare . ../origin.git && git remote add origin ../origin.git"],
    }.get(guide, [make_project])
    script = "\n".join(before + script_of(guide))
    script = script.replace("--agent claude", f"--agent-cmd {shlex.quote(MODEL)}")
    script = re.sub(r" --max-cost \d+", "", script)  # A command reports no cost.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-exc", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "HOME": str(private_home)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # Sizes depend on the build of zlib, so the words are compared without their numbers.
    printed = re.sub(r"[\d,.\s]+", " ", done.stdout)
    for shown in (code for kind, code in blocks_of(guide) if kind == "text"):
        assert re.sub(r"[\d,.\s]+", " ", shown).strip() in printed
