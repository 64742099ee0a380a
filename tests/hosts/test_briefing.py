"""The briefing hook: its size, and what it tells the user."""

import json
import random

from autoresearch_tui.hosts import briefing
from autoresearch_tui.hosts.tool_calls import judge
from autoresearch_tui.loop.agent.sections import PromptSection, fitted


def reply(project):
    return briefing.reply({"cwd": str(project.folder), "hook_event_name": "UserPromptSubmit"})


def test_a_long_briefing_fits_the_hosts_and_keeps_what_matters(project):
    project.new().run("steer", "try less")
    with project.files.contract.open("a") as contract:
        contract.write("\n## Background\n" + "長い説明です。\n" * 1_000)
    project.files.ideas.write_text("".join(f"- idea {n}, {'long ' * 10}\n" for n in range(60)))
    text = reply(project)["hookSpecificOutput"]["additionalContext"]
    assert 9_000 < len(text.encode()) <= 10_000 < len(project.run("context").stdout)
    parts = ["autoresearch_experiment", "try less", "Budget left", "value.txt", "idea 59", "tui context`"]
    assert sorted(parts, key=text.index) == parts


def test_any_sections_fit_any_limit_with_their_fences_closed():
    rng = random.Random(1)
    pieces = ["- a line", "é" * 90, "🙂" * 900, "```\ncode\nmore code\n```"]
    for _ in range(200):
        sections = {s: "\n".join(rng.choices(pieces, k=rng.choice([0, 1, 5, 40]))) for s in PromptSection}
        limit = rng.randrange(1_000, 12_000)
        text = fitted(sections | {PromptSection.TASK: "Do this."}, limit)
        assert len(text.encode()) <= limit
        assert text.startswith("# Your task\n\nDo this.")
        assert text.count("```") % 2 == 0


def test_a_monitor_is_judged_by_its_command(project):
    def why(**arguments):
        call = {"cwd": str(project.folder), "tool_name": "Monitor", "tool_input": arguments}
        return judge(json.dumps(call).encode())

    project.new()
    assert why(command="git reset --hard")
    assert why(command="tail -f run.log") is None
    assert why(description="a socket, with no command") is None
