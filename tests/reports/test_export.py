import csv
import io
import json
import os
import random
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from autoresearch_tui.reports.export import render
from autoresearch_tui.text import one_line
from tests.project import by_run
from tests.reports.logs import HOSTILE, Log

FORMULAS = ["=SUM(A1)", "+1", "-2 loops", "@cmd", "\t=1+1", '"open', "a;=1+1", 'say "x", then\ny', "＝1"]
MARKUP = "</title></pre></svg><script>document.title='ran'</script><img src=x>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def assert_inert_and_self_contained(self):
        assert not {tag for tag, _ in self.elements} & {"script", "img", "link", "iframe"}
        anchors = {f"#{attributes.get('id')}" for _, attributes in self.elements}
        for _, attributes in self.elements:
            assert attributes.get("href", "#None") in anchors
            assert not any(name == "src" or name.startswith("on") for name in attributes)


def rendered(log, kind):
    return "".join(render(log.session, kind))


@pytest.mark.parametrize(("kind", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_table_has_a_row_for_each_run_and_no_formula(tmp_path, kind, separator):
    log = Log(tmp_path, metric="=metric").add("baseline", -1.5)
    for formula in FORMULAS:
        log.add("discard", 2, formula, formula, commit=formula, error=formula)
    log.open_segment()
    log.add("baseline", 3)
    rows = list(csv.DictReader(io.StringIO(rendered(log, kind)), delimiter=separator))
    assert [row["description"].removeprefix("'") for row in rows[1:-1]] == list(map(one_line, FORMULAS))
    assert [(row["metric"], row["segment"]) for row in (rows[0], rows[-1])] == [("-1.5", "0"), ("3.0", "1")]
    words = [cell for row in rows for name, cell in row.items() if name != "metric"]
    assert not any(cell.startswith(tuple("=+-@＝\t")) for cell in words)


def test_json_holds_every_segment_and_descriptions_as_they_were_logged(tmp_path):
    log = Log(tmp_path).add("baseline", 1, "=1+1", cost_usd=1)
    log.open_segment()
    log.add_usual_runs().add("keep", 4, HOSTILE, cost_usd=0.5)
    report = json.loads(rendered(log, "json"))
    assert (report["format"], report["iterations_to_best"], report["total_cost_usd"]) == (1, 4, 1.5)
    assert [(run["value"], run["gain_pct"]) for run in report["history"][-2:]] == [(None, None), (4, 50)]
    assert report["history"][-1]["description"] == HOSTILE
    assert report["earlier_segments"][0]["history"][0]["description"] == "=1+1"


def test_no_field_of_a_log_becomes_part_of_the_page(tmp_path):
    log = Log(tmp_path, MARKUP, MARKUP, '"><b>').add("baseline", 2, MARKUP, MARKUP, commit=MARKUP)
    log.add("keep", 1, MARKUP, MARKUP).add("crash", 1, MARKUP, MARKUP, error=MARKUP)
    log.event("start", branch=MARKUP)
    page = Page(rendered(log, "html"))
    page.assert_inert_and_self_contained()
    assert page.texts.count(MARKUP) >= 7
    assert [dot["class"] for dot in page.all("circle")] == ["crash", "keep", "keep"]


def test_any_values_stay_inside_the_chart(tmp_path):
    rng = random.Random(7)
    values = [0, 1, -1, 1 + 2e-16, 5e-324, 1e-300, 1e15, 1e15 + 1, 1e99, -1e99, 0.1, 99.9]
    for number in range(60):
        (folder := tmp_path / str(number)).mkdir()
        log = Log(folder).add("baseline", rng.choice(values))
        for _ in range(rng.randrange(4)):
            log.add(rng.choice(["keep", "discard", "crash"]), rng.choice(values))
        page = Page(rendered(log, "html"))
        assert len(page.all("circle")) == log.runs
        assert all(0 < float(dot["cx"]) < 920 and 0 < float(dot["cy"]) < 330 for dot in page.all("circle"))
        assert json.loads(rendered(log, "json"))["runs"] == log.runs


def test_the_suffix_picks_the_format_and_the_sessions_files_are_refused(project):
    Log(project.folder).add_usual_runs()
    starts = {"a.html": "<!doctype", "a.csv": "iteration,", "a.json": "{", "a.txt": "# Autoresearch"}
    for name, start in starts.items():
        for command in ("export", "dashboard"):
            project.run(command, "--output", name)
            assert (project.folder / name).read_text().startswith(start)
            (project.folder / name).unlink()
    assert project.run("export", "--format", "tsv").stdout.startswith("iteration\t")
    logged = project.files.log.read_bytes()
    (project.folder / "link").symlink_to(project.files.log)
    for target in (str(project.files.log), "link", str(project.files.settings), "no/such/folder.md", "."):
        assert "error:" in project.run("export", "--output", target, code=1).stderr
    assert project.files.log.read_bytes() == logged


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_chart_and_the_diffs_as_text(project, tmp_path):
    (tmp_path / "markup").write_text(f"{MARKUP}\n")
    keep = f"echo 90 > value.txt; tee other.txt < {tmp_path}/markup"
    project.new(scope="*.txt").start(by_run(keep, "echo 95 > value.txt; echo worse"), 2)
    project.run("export", "--output", str(report := tmp_path / "report.html"))
    quiet = "gpu quic background-networking component-update sync"
    options = ["--headless", "--no-first-run", *(f"--disable-{part}" for part in quiet.split())]
    options += [f"--user-data-dir={tmp_path}/browser", *["--no-sandbox"] * (os.geteuid() == 0)]
    browser = subprocess.run(
        ["chromium", *options, "--dump-dom", report.as_uri()], capture_output=True, text=True, timeout=120
    )
    page = Page(browser.stdout)
    page.assert_inert_and_self_contained()
    assert {"less-cost: autoresearch report", "+10.0%", "-100", "+90", "+95", f"+{MARKUP}"} <= set(page.texts)
    assert (len(page.all("circle")), len(page.all("a"))) == (3, 2)
