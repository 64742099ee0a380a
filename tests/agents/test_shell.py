import pytest

from autoresearch_tui.agents.base import AgentFailed, Question, RateLimited, Task
from autoresearch_tui.agents.shell import ShellAgent
from autoresearch_tui.agents.transcript import NO_DESCRIPTION


def test_gets_prompt_folder_and_environment(tmp_path):
    said = []
    task = Task("Make it $(fast)", tmp_path, 7, env={"EXTRA": "x"}, on_activity=said.append)
    proposal = ShellAgent('cat > prompt; echo thinking; echo "run $AUTORESEARCH_RUN $EXTRA"').propose(task)
    assert (tmp_path / "prompt").read_text() == "Make it $(fast)"
    assert proposal.description == "run 7 x"
    assert said == ["thinking", "run 7 x"]
    assert "thinking" in proposal.output
    assert proposal.reply == "thinking\nrun 7 x\n"


def test_a_reply_is_the_whole_stdout_of_a_command_in_the_present_folder(tmp_path, monkeypatch):
    (tmp_path / "agent.sh").write_text('echo "$AUTORESEARCH_ROLE"; echo warning >&2; echo; cat')
    monkeypatch.chdir(tmp_path)
    assert ShellAgent("sh agent.sh").reply(Question("Rank these.", "judge")).text == "judge\n\nRank these."


@pytest.mark.parametrize(
    ("command", "description"),
    [
        (r"printf 'first\nlast\n\n  \n'; echo warning >&2", "last"),
        ("echo only stderr >&2", "only stderr"),
        (r"printf '\033[32mgreen\033[0m\r\n\033[0m\n'", "green"),
        (r"printf '10%%\r90%%\rdone'", "done"),
        (r"printf 'cached it\nIDEA: more\n- **LESSON:** less\n```\n'", "cached it"),
        ("echo IDEA: only this", NO_DESCRIPTION),
        ("true", NO_DESCRIPTION),
    ],
)
def test_last_line_describes_the_change(tmp_path, command, description):
    unread_prompt = "x" * 500_000
    assert ShellAgent(command).propose(Task(unread_prompt, tmp_path, 2)).description == description


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "options", "reason"),
    [
        ("echo started; echo no key >&2; exit 3", {}, "exited with code 3: no key"),
        ("echo started; sleep 60", {"timeout": 1}, "did not finish within 1.0s"),
    ],
)
def test_a_failure_carries_the_output(tmp_path, command, options, reason):
    with pytest.raises(AgentFailed, match=reason) as raised:
        ShellAgent(command).propose(Task("", tmp_path, 2, **options))
    assert "started" in raised.value.output


def test_can_be_cancelled(tmp_path):
    said = []
    task = Task("", tmp_path, 2, cancelled=lambda: bool(said), on_activity=said.append)
    with pytest.raises(AgentFailed, match="interrupted"):
        ShellAgent("echo started; sleep 60").propose(task)


@pytest.mark.parametrize(
    ("said", "is_limit"),
    [
        ("API Error: 429 {}", True),
        ("RateLimitError: slow down\nExiting.", True),
        ("Error code: 503", True),
        ("Error code: 429, insufficient_quota", False),
        ("429 Request too large: rate_limit_exceeded", False),
        ("No such file: line 503", False),
    ],
)
def test_a_limit_is_told_from_the_last_lines(tmp_path, said, is_limit):
    with pytest.raises(AgentFailed) as raised:
        ShellAgent("cat >&2; exit 1").propose(Task(said, tmp_path, 2))
    assert isinstance(raised.value, RateLimited) == is_limit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "waits", "outcome"),
    [
        ("test -e {0} && echo 90 > value.txt || {{ touch {0}; echo Rate limit; exit 1; }}", 1, "gain"),
        ("echo 90 > value.txt; echo Rate limit; exit 1", 0, "agent_failed"),
        ("echo Rate limit; exit 1", 6, "agent_failed"),
    ],
)
def test_the_loop_waits_for_a_command_that_changed_nothing(
    project, tmp_path, monkeypatch, command, waits, outcome
):
    monkeypatch.setattr(RateLimited, "wait_seconds", lambda self, earlier_waits: 0)
    printed = project.new().start(command.format(tmp_path / "asked"), 1).stderr
    assert (printed.count("Waiting"), project.outcomes()) == (waits, ["baseline", outcome])


@pytest.mark.slow
@pytest.mark.parametrize(("edit", "halts"), [("", True), ("echo 90 > value.txt;", False)])
def test_too_large_a_request_halts_unless_the_command_changed_something(project, edit, halts):
    said = "Request too large for m on tokens per min"
    done = project.new().start(f"{edit} echo {said}; exit 1", 1, code=None)
    assert (f"waiting cannot help: {said}" in project.stop()["reason"]) == halts
    assert (done.returncode != 0, "agent_failed" in project.outcomes()) == (halts, not halts)
