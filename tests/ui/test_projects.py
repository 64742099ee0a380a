"""A folder of projects, and what a project needs before its loop can start."""

import json
import shutil
import subprocess

import pytest

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.agent_names import PROGRAMS
from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.journal.discovery import folder_of_projects, locate
from autoresearch_tui.reports.status import status_json
from autoresearch_tui.workflows.sessions import list_sessions, sessions_json
from tests.journal.logs import KARPATHY, save
from tests.ui.logs import Log
from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio


def test_several_logs_of_one_project_are_no_folder_of_projects(tmp_path):
    for name in ("one", "two"):
        save(tmp_path, KARPATHY, f"{name}/results.tsv")
    assert folder_of_projects(tmp_path, locate(tmp_path)) == tmp_path
    assert folder_of_projects(tmp_path / "one", locate(tmp_path / "one")) is None
    (tmp_path / ".git").mkdir()
    assert folder_of_projects(tmp_path, locate(tmp_path)) is None


async def test_the_list_is_live_puts_trouble_first_and_leads_into_each_project(tmp_path, monkeypatch):
    monkeypatch.setattr("autoresearch_tui.ui.browser.projects.REFRESH_SECONDS", 0.1)
    logs = {name: Log(tmp_path / name, name=f"Goal of {name}") for name in ("alpha", "beta")}
    for log in logs.values():
        log.add(10, "baseline")
        log.add(5, "keep")
    async with dashboard(tmp_path, (100, 30), projects=tmp_path) as screen:
        await screen.shows("2 sessions")
        for _ in range(3):
            logs["beta"].add(None)
        await screen.until(lambda: "3 crashes in a row" in screen.lines[3])
        assert all(words in screen.lines[3] for words in ("beta", "active", "+50.0%"))
        await screen.press("end", "enter")
        await screen.until(lambda: "Goal of alpha" in screen.lines[0])
        assert screen.app.files.project == tmp_path / "alpha"
        await screen.press("escape")
        await screen.shows("1 needs you")
    listed = {
        entry["name"]: entry for entry in json.loads(json.dumps(sessions_json(list_sessions(tmp_path))))
    }
    for name in logs:
        status = status_json(load_session(locate(tmp_path / name)))
        assert all(listed[f"Goal of {name}"][key] == status[key] for key in ("activity", "attention"))
    assert [need["kind"] for need in listed["Goal of beta"]["attention"]] == ["crashes"]


async def test_an_empty_folder_is_told_of_git_before_it_is_asked_for_a_goal(tmp_path):
    async with dashboard(tmp_path) as screen:
        await screen.press("s")
        await screen.shows("A project in git comes first")
        assert "What do you want to improve?" not in screen.text
        subprocess.run(["git", "init", "-q", tmp_path], check=True)
        await screen.press("enter")
        await screen.shows("What do you want to improve?")


async def test_with_no_agent_and_no_markers_start_offers_the_agents(project, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, **more: None if name in PROGRAMS else which(name, **more)
    )
    assert (
        project.run("new", "Faster", "--bench", "echo METRIC time=1", "--scope", "value.txt").returncode == 0
    )
    async with dashboard(project.folder) as screen:
        await screen.press("s")
        await screen.shows("Which agent makes the changes?")
        await screen.press("enter")
        await screen.shows("It gets the prompt on stdin")
        await screen.press(*"true", "enter")
        await screen.shows("Run these commands?")
        assert load_settings(project.files).agent_cmd == "true"
