"""The `openai` agent, through the official client, against the scripted model."""

import json
from contextlib import nullcontext
from dataclasses import replace

import pytest

from autoresearch_tui.agents.base import AgentFailed, Question, RateLimited, Task, Usage
from autoresearch_tui.agents.choice import choose_agent, choose_text_agent
from autoresearch_tui.agents.rewrite import ALL_CHARS, LARGEST_FILE
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.readings.hot_spots import HotSpot
from tests.scripted_model.agents import agent_under_test
from tests.scripted_model.steps import Fail, Hang, Say, Stream


@pytest.fixture
def model(tmp_path, monkeypatch):
    with agent_under_test("openai", tmp_path, monkeypatch) as agent:
        yield agent.model


@pytest.fixture
def task(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    files = {
        "a.py": b"N = 1\r\n",
        "big.py": b"#" * (LARGEST_FILE + 1),
        "image": b"\xff\0",
        "mine.py": b"secret",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (folder / "link.py").symlink_to("mine.py")
    return Task(
        "Raise N.", folder, 2, files_in_scope=lambda: ["a.py", "big.py", "image", "link.py", "gone.py"]
    )


def answer(files, description="changed", **more):
    listed = [{"path": path, "content": content} for path, content in files.items()]
    return json.dumps({"files": listed, "description": description, **more})


def edits(path, *pairs):
    return json.dumps({"edits": [{"path": path, "old": old, "new": new} for old, new in pairs]})


def agent(**settings):
    return choose_agent(Settings(agent="openai", **settings))


@pytest.mark.slow
def test_a_keep_and_a_discard_in_the_loop(model, project):
    model.script(
        Say(answer({"value.txt": "90"}, "set 90", idea="try zero")), Say(edits("value.txt", ("90", "95")))
    )
    project.new().run("start", "2", "--agent", "openai")
    assert project.outcomes() == ["baseline", "gain", "worse"]
    assert project.records("result")[1]["description"] == "set 90"
    assert "```\n90\n```" in model.requests[1].text
    assert "try zero" in project.files.ideas.read_text()


def test_only_small_text_files_are_shown_and_their_line_endings_stay(model, task):
    model.script(Say(answer({"./a.py": "N = 2"})))
    assert agent().propose(task).usage == Usage(None, 1000, 50)
    assert (task.folder / "a.py").read_bytes() == b"N = 2\r\n"
    [request] = model.requests
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["edits"]["items"]["properties"]["path"]["enum"] == ["a.py"]
    assert request.body["model"] == "scripted"
    assert "secret" not in request.text


@pytest.fixture
def large(task):
    functions = (f"def f{n}(x):\r\n    y = x + {n}\r\n    return y\r\n\r\n" for n in range(4000))
    (task.folder / "large.py").write_bytes(("import os\r\n" + "".join(functions)).encode())
    return replace(task, files_in_scope=lambda: ["a.py", "large.py"])


def test_the_hot_function_of_a_large_file_is_shown_first_and_edited(model, large):
    before = (large.folder / "large.py").read_bytes()
    spots = [HotSpot("f3000", "large.py", 12_002, 0.8), HotSpot("private", "mine.py", 1, 0.1)]
    model.script(
        Say(edits("large.py", ("y = x + 3000\n    return y", "return x + 3000"), ("import os\n", "")))
    )
    agent().propose(replace(large, hot_spots=spots))
    shown = model.requests[0].text
    assert shown.split("```")[1] == "\ndef f3000(x):\n    y = x + 3000\n    return y\n"
    assert "import os" in shown
    assert "secret" not in shown
    assert len(shown) < ALL_CHARS
    after = before.replace(b"y = x + 3000\r\n    return y", b"return x + 3000").removeprefix(b"import os\r\n")
    assert (large.folder / "large.py").read_bytes() == after


@pytest.mark.slow
def test_without_a_profile_the_parts_of_a_large_file_take_turns_and_none_replaces_it(model, large):
    model.script(then=Say(answer({"large.py": "pass"})))
    for run in range(2, 6):
        with pytest.raises(AgentFailed, match="only a part"):
            agent().propose(replace(large, run=run))
    assert len({request.text for request in model.requests}) > 1


@pytest.mark.parametrize("path", ["mine.py", "link.py", "big.py", "../new.py", "new.py"])
def test_nothing_is_written_if_any_path_was_not_shown(model, task, path):
    before = {file: file.read_bytes() for file in task.folder.parent.rglob("*.py")}
    model.script(Say(answer({"a.py": "N = 2", path: "x"})))
    with pytest.raises(AgentFailed, match="not one of the files"):
        agent(repairs=0).propose(task)
    assert {file: file.read_bytes() for file in task.folder.parent.rglob("*.py")} == before


@pytest.mark.slow
def test_a_misquoted_edit_is_asked_for_again_as_often_as_repairs_allows(model, task):
    wrong = Say(edits("a.py", ("N=1", "N = 2")))
    model.script(wrong, wrong, wrong, Say(edits("a.py", ("N = 1", "N = 2"))))
    with pytest.raises(AgentFailed, match="text to replace is not"):
        agent().propose(task)
    assert len(model.requests) == 2
    assert agent().propose(task).usage == Usage(None, 2000, 100)
    assert "is not in a.py: 'N=1'" in model.requests[3].text
    assert (task.folder / "a.py").read_bytes() == b"N = 2\r\n"


@pytest.mark.slow
def test_a_server_without_schemas_is_asked_for_one_only_once(model, task):
    wrapped = Say(f"Sure {{see below}}:\n```json\n{answer({'a.py': 'N = 2'})}\n```")
    model.script(Fail(400, "json_schema is not supported"), then=wrapped)
    chosen = agent(model="other")
    assert [chosen.propose(task).description for _ in range(2)] == ["changed", "changed"]
    assert ["response_format" in request.body for request in model.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        (Fail(401, "Unknown key"), UserError, "OPENAI_API_KEY"),
        (Fail(429, "Pay up", details={"code": "insufficient_quota"}), UserError, "out of credit"),
        (Fail(400, "The context is too small"), AgentFailed, "context is too small"),
        (Fail(403, "m requires moderation on X. Your input was flagged"), AgentFailed, "moderation:"),
        (Fail(403, "Key limit exceeded"), UserError, "out of credit"),
        (Fail(402, "Insufficient credits"), UserError, "out of credit"),
        (Stream([edits("a.py", ("1", "2"))], "aborted"), AgentFailed, r"cut off \(aborted"),
        (Say(f"<think>{edits('a.py', ('1', '2'))}"), AgentFailed, "no JSON object"),
        (Say(f"{edits('a.py', ('1', '2'))}</think>No."), AgentFailed, "no JSON object"),
        (Say("I would rather not."), AgentFailed, "no JSON object"),
        (Say('{"files": [3]}'), AgentFailed, "lacks a path"),
        (Say(edits("a.py", ("N = 1", "N = 2"), ("M", "K"))), AgentFailed, "is not in a.py: 'M'"),
        (Say(edits("a.py", (" ", ""))), AgentFailed, "occurs 2 times"),
        (Say(edits("a.py", ("N", None))), AgentFailed, "lacks"),
        (Say(answer({"a.py": "N"}), cut_off=True), AgentFailed, "cut off"),
        (Say("again " * 5000), AgentFailed, "cut off"),
        (Hang(), AgentFailed, "no sign of life"),
    ],
)
def test_failures_are_named_and_change_nothing(model, task, step, error, message):
    model.script(step)
    with pytest.raises(error, match=message):
        agent(repairs=0, agent_silence=0.3 if step == Hang() else 60).propose(task)
    assert (task.folder / "a.py").read_bytes() == b"N = 1\r\n"


def test_text_and_a_rate_limit(model):
    model.script(Fail(429, "Slow down", {"Retry-After": 42}), Say("One.\nTwo."))
    chosen = choose_text_agent(Settings(agent="openai"))
    with pytest.raises(RateLimited) as raised:
        chosen.reply(Question("Count."))
    assert raised.value.seconds == 42
    assert chosen.reply(Question("Count.")).text == "One.\nTwo."


@pytest.mark.parametrize(
    ("step", "seconds"),
    [
        *((Fail(status, "Oops", {"Retry-After": 20}), 20) for status in (402, 500, 502, 503)),
        (Fail(504, "Oops"), None),
        (Stream(["Half"], error={"code": 502, "message": "Provider disconnected"}), None),
        (Stream(["Half"], "insufficient_system_resource"), None),
    ],
)
def test_trouble_that_passes_is_waited_for(model, task, step, seconds):
    model.script(step)
    with pytest.raises(RateLimited) as raised:
        agent().propose(task)
    assert (raised.value.seconds, len(model.requests)) == (seconds, 1)


TOO_LARGE = "Request too large for m on tokens per min (TPM): Limit 6000, Requested 14368"
SIZE_LIMITS = [
    Fail(429, TOO_LARGE, {"Retry-After": 1}, {"code": "rate_limit_exceeded"}),
    Fail(413, TOO_LARGE, details={"code": "rate_limit_exceeded"}),
    Fail(400, "the request exceeds the available context size"),
    Stream([edits("a.py", ("1", "666"))], usage={"prompt_tokens": 2050, "completion_tokens": 9}),
]


@pytest.mark.parametrize("refusal", SIZE_LIMITS)
def test_a_request_that_is_too_large_shrinks_and_stays_small(model, large, refusal):
    model.script(then=lambda request: refusal if len(request.text) > 6000 else Say(answer({"a.py": "N = 2"})))
    chosen = agent()
    chosen.propose(large)
    assert (large.folder / "a.py").read_bytes() == b"N = 2\r\n"
    asked = len(model.requests)
    chosen.propose(large)
    assert 1 < asked == len(model.requests) - 1


@pytest.mark.parametrize("refusal", SIZE_LIMITS)
def test_a_request_that_cannot_shrink_enough_halts(model, large, refusal):
    model.script(then=refusal)
    with pytest.raises(UserError, match="too large for its provider"):
        agent().propose(replace(large, prompt="Raise N. " * 2000))
    assert (large.folder / "a.py").read_bytes() == b"N = 1\r\n"


@pytest.mark.parametrize(
    ("words", "tokens", "is_cut"),
    [(5000, 4096, True), (9000, 4000, True), (3500, 4096, False), (5000, 4500, False), (5000, 12, False)],
)
def test_a_cut_prompt_is_told_from_the_token_count(model, words, tokens, is_cut):
    model.script(Stream(["Yes."], usage={"prompt_tokens": tokens}))
    with pytest.raises(UserError, match=r"read only.*OLLAMA_CONTEXT") if is_cut else nullcontext():
        assert agent().reply(Question(" word" * words)).text == "Yes."


@pytest.mark.slow
def test_reasoning_is_not_the_answer(model, task):
    draft, final = edits("a.py", ("1", "666")), edits("a.py", ("1", "'</think>'"))
    thought = [{"type": "thinking", "thinking": [{"type": "text", "text": draft}]}]
    parts = [thought, [{"type": "text", "text": final[:9]}], final[9:]]
    for step in Stream(parts, "eos"), Say(f"Perhaps {draft}\n</think>\n{final}"), Say(final):
        (task.folder / "a.py").write_text("N = 1\n")
        model.script(step)
        agent().propose(task)
        assert (task.folder / "a.py").read_text() == "N = '</think>'\n"
    model.script(Say("A, or\n</think>\n\nB"), Say("It ends with </think>."))
    assert agent().reply(Question("Which?")).text == "B"
    assert agent().reply(Question("Explain </think>.")).text == "It ends with </think>."


@pytest.mark.slow
def test_the_cost_that_a_server_reports_stops_the_loop(model, project):
    own_key = {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.4}}
    model.script(
        Stream([answer({"value.txt": "90"})], usage={**own_key, "cost": 0.4, "is_byok": False}),
        Stream([answer({"value.txt": "80"})], usage=own_key),
    )
    project.new().run("start", "5", "--agent", "openai", "--max-cost", "0.7")
    assert [run["cost_usd"] for run in project.records("result")[1:]] == [0.4, 0.5]
    assert project.stop()["rule"] == "cost_budget"


def test_it_needs_a_small_file_and_a_server(model, task, monkeypatch):
    with pytest.raises(UserError, match="none is in scope"):
        agent().propose(Task("", task.folder, 2, files_in_scope=lambda: ["big.py"]))
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(UserError, match="Set OPENAI_BASE_URL"):
        agent()


@pytest.mark.parametrize(
    "url", ["127.0.0.1:8080/v1", "http://127.0.0.1:port/v1", "http://[/v1", "http:///v1"]
)
def test_a_mistyped_address_is_refused(model, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    with pytest.raises(UserError, match="not a web address"):
        agent()
