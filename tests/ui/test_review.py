import json

import pytest

from tests.ui.screen import dashboard
from tests.workflows.finalizing import SUM, optimised, review_branches

pytestmark = pytest.mark.anyio


def padded(path, value, lines, said):
    return f"(echo {value}; yes 0 | head -{lines}) > src/{path}; echo {said}"


async def answer(screen, question, key):
    await screen.shows(question)
    await screen.press(key)


@pytest.mark.slow
async def test_a_choice_of_keeps_is_pushed_only_after_its_text_was_shown(project, github):
    project.git("remote", "add", "origin", str(github.bare))
    optimised(
        project, padded("a", 20, 0, "Halve a"), padded("b", 20, 0, "Trim [/b]"), padded("a", 10, 40, "Pad a")
    )
    project.git("push", "-q", "origin", "main")
    async with dashboard(project.folder) as screen:
        await answer(screen, "v review", "v")
        await screen.shows("from main to run 4")
        assert "3 of 3 keeps, 44 changed lines" in screen.text
        assert "+42.5%, by the log" in screen.text
        assert "Stop at run 3: 94% of the gain in 9% of the lines" in screen.text
        assert "★ Trim [/b]" in screen.text

        await screen.press("up", "space", "x")
        await screen.until(
            lambda: "1 of 3 keeps, 2 changed lines" in screen.text and "src/b" not in screen.text
        )
        await screen.press("p")
        await answer(screen, "Make and measure these branches?", "enter")
        await screen.shows("Push, and open 1 pull request?")
        (branch,) = review_branches(project)
        assert all(
            text in screen.prose for text in ("Remote origin", "origin/main, as drafts", branch, "Halve a")
        )
        assert "Gain in cost: +20.0%" in screen.prose
        assert not any(mark in screen.text for mark in ("**", "###", "|---"))
        await screen.press("enter", "escape")
        await screen.shows("Your choice")
        assert (github.git("branch", "--list", "auto*"), github.pulls) == ("", [])

        await screen.press("p")
        await answer(screen, "Push, and open 1 pull request?", "y")
        await screen.shows("Opened as a draft")
        github.pulls[0]["state"] = "CLOSED"
        await screen.press("escape", "p")
        await screen.shows("is not offered again")
        await screen.press("escape", "escape", "!")
        await screen.shows("Notices, newest first")
        assert "Stopped" not in screen.text
    assert [(pull["headRefName"], pull["title"]) for pull in github.pulls] == [(branch, "Halve a")]
    assert github.git("diff", "--name-only", "main", branch) == "src/a"
    assert github.git("show", f"{branch}:src/a") == "20"


@pytest.mark.slow
async def test_another_tools_claim_stands_beside_a_measured_gain(project):
    rows = [{"type": "config", "name": "Theirs", "metricName": "cost", "bestDirection": "lower"}]
    for run, (value, claimed) in enumerate(((100, 100), (95, 60), (90, 20)), 1):
        project.commit(
            {"src/a": f"{value}\n", "autoresearch.sh": f"test ! -e {project.root}/hold || sleep 60\n{SUM}"}
        )
        commit = project.git("rev-parse", "--short", "HEAD")
        rows.append(
            {"run": run, "commit": commit, "metric": claimed, "status": "keep", "description": f"Try {run}"}
        )
    rows.append(rows[-1] | {"run": 4, "commit": "abcdef1", "metric": 10})
    project.write({"autoresearch.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows), "hold": ""})
    async with dashboard(project.folder, (100, 50)) as screen:
        await screen.press("e")
        await answer(screen, "enter open", "v")
        await screen.shows("no commit: Try 3")
        await screen.press("up")
        await screen.shows("+ 90")
        assert "- 100" in screen.text
        await screen.press("p")
        await answer(screen, "Branches are made only of", "escape")

        await screen.press("a")
        await answer(screen, "bash autoresearch.sh", "enter")
        await answer(screen, "Checking: the base", "escape")
        await answer(screen, "The audit was cancelled", "escape")
        (project.root / "hold").unlink()
        await screen.press("a")
        await answer(screen, "bash autoresearch.sh", "enter")
        await answer(screen, "The log", "escape")
        await screen.until(
            lambda: "Claimed +80.0%, by the log" in screen.prose and "Measured +10.0%" in screen.prose
        )

        await screen.press("e")
        await answer(screen, "report.html", "enter")
        await screen.shows("Wrote")
        await screen.press("escape")
        await answer(screen, "enter open", "v")
        await screen.until(lambda: "Measured +10.0%" in screen.prose)
    assert "Try 2" in (project.root / "report.html").read_text()
    assert not project.files.folder.exists()
