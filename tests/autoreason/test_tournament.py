import json

import pytest

from tests.autoreason.stage import PLAN, TASK
from tests.scripted_model.agents import agent_under_test
from tests.scripted_model.steps import INPUT_TOKENS, Fail, Say, Stream

OWNED = "# Plan\n\nShip the importer in May. Ops owns it.\n"
ONCE = 'mkdir "$FLAG" 2>/dev/null'


@pytest.mark.slow
def test_a_revision_wins_and_then_stays(stage):
    before = stage.project.users_view()
    result = stage.play("--final-judges", 7)

    assert (result["passes"], result["winners"], result["stop_reason"]) == (3, ["B", "A", "A"], "converged")
    assert (result["final_path"], stage.final) == (str(stage.folder / "final.md"), OWNED)
    assert result["comparison"] == {"winner": "result", "result": 7, "original": 0}
    assert result["calls"] == len(stage.prompts()) == 3 * 6 + 7
    assert stage.project.users_view() == before
    assert all(TASK in prompt for prompt in stage.prompts())

    first = stage.record.passes[0]
    assert first.scores == {"A": 6, "B": 9, "AB": 3}
    assert [sorted(ballot.labels.values()) for ballot in first.ballots] == [["A", "AB", "B"]] * 3
    texts = {path.stem: path.read_text() for path in (stage.folder / "pass-01").iterdir()}
    assert texts.keys() == {"A", "critique", "B", "AB", "winner"}
    assert (texts["A"], texts["critique"], texts["winner"]) == (PLAN, "1. Nobody owns it.\n", OWNED)


def test_doing_nothing_can_win(stage):
    stage.cast(judge='prefer "May.<"')
    result = stage.play("--final-judges", 7, "--apply")
    assert (result["winners"], result["changed"], result["calls"]) == (["A", "A"], False, 12)
    assert stage.final == stage.document.read_text() == PLAN


@pytest.mark.slow
def test_the_limit_on_passes_is_named_and_a_higher_one_goes_on(stage):
    result = stage.play("--max-passes", 1)
    assert (result["stop_reason"], "not by convergence" in result["said"]) == ("max_passes", True)
    assert stage.play()["winners"] == ["B", "A", "A"]
    assert len(stage.prompts()) == 18
    assert stage.play("--max-passes", 1)["folder"] != result["folder"]


def test_judges_work_at_the_same_time(stage):
    meet = 'touch "$FLAG.$$"; until [ $(ls "$FLAG".* | wc -l) = 3 ]; do sleep 0.02; done'
    stage.project.write({".autoresearch/settings.toml": "agent_timeout = 30\n"})
    assert stage.cast(judge=f"{meet}; prefer Ops").play("--max-passes", 1)["calls"] == 6


def test_an_unreadable_ballot_is_asked_for_once_more(stage):
    stage.cast(judge=f"{ONCE} && echo Hmm. || prefer Ops May")
    assert stage.play("--max-passes", 1)["calls"] == 7
    assert stage.record.passes[0].scores["B"] == 9
    assert sum("has no RANKING line" in prompt for prompt in stage.prompts("judge")) == 1


def test_two_ballots_of_three_decide(stage):
    stage.cast(judge=f'{ONCE} || grep -q "of no use" "$P" && echo Hmm. || prefer Ops May')
    assert "1 ballot could not be read" in stage.play("--max-passes", 1)["said"]
    assert stage.record.passes[0].scores == {"A": 4, "B": 6, "AB": 2}


def test_without_a_majority_there_is_no_verdict_and_only_the_lost_ballots_are_bought_again(stage):
    stage.cast(judge=f"{ONCE} && prefer Ops May || echo All are fine.")
    result = stage.play("--apply", code=1)
    assert (result["stop_reason"], result["winners"], result["calls"]) == ("no_quorum", [], 3 + 1 + 2 * 2)
    assert "1 of 3 ballots" in result["said"]
    assert "converge" not in result["said"].lower()
    assert stage.final == stage.document.read_text() == PLAN

    assert stage.cast().play("--max-passes", 1)["winners"] == ["B"]
    assert len(stage.prompts()) == 8 + 2


@pytest.mark.parametrize(
    ("step", "said"), [("echo broke >&2; exit 3", "code 3: broke"), ("true", "no document")]
)
def test_a_writer_that_fails_twice_halts(stage, step, said):
    result = stage.cast(reviser=step).play(code=1)
    assert (result["stop_reason"], len(stage.prompts("reviser"))) == ("failed", 2)
    assert said in result["said"]


def test_apply_keeps_the_link_rights_and_line_endings(stage):
    stage.document.write_bytes(PLAN.replace("\n", "\r\n").encode("utf-8-sig"))
    stage.document.chmod(0o600)
    (stage.project.folder / "link.md").symlink_to("plan.md")
    stage.play("--max-passes", 1, "--apply", "--output", "out.md", file="link.md")
    assert stage.document.read_bytes() == OWNED.replace("\n", "\r\n").encode("utf-8-sig")
    assert stage.document.stat().st_mode & 0o777 == 0o600
    assert (stage.project.folder / "out.md").read_text() == OWNED


def test_apply_spares_a_file_that_was_edited_meanwhile_or_that_the_final_judges_prefer(stage):
    stage.cast(judge='grep -q "Version Z" "$P" && prefer Ops || prefer "May.<"')
    assert stage.play("--max-passes", 1, "--apply", "--final-judges", 1)["comparison"]["winner"] == "original"
    assert stage.document.read_text() == PLAN

    stage.cast(critic="echo Mine. > plan.md; echo Vague.")
    assert "edited meanwhile" in stage.play("--max-passes", 1, "--apply", "--fresh", code=1)["said"]
    assert (stage.document.read_text(), stage.final) == ("Mine.\n", OWNED)


def test_an_author_writes_the_first_version_and_the_judges_have_their_own_agent(stage):
    judge = f'test $AUTORESEARCH_ROLE = judge && touch "{stage.flag}" && sh {stage.script}'
    stage.cast(judge='test -e "$FLAG" && prefer author')
    stage.play("--draft", "--apply", "--judge-agent-cmd", judge, file="new.md")
    assert (stage.project.folder / "new.md").read_text() == "Ship it, said the author.\n"
    assert len(stage.prompts("author")) == 1


def test_a_key_that_an_agent_prints_is_not_written_down(stage, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "hunter2hunter2")
    stage.cast(critic="echo Vague. $SOME_API_KEY").play("--max-passes", 1)
    assert not any("hunter2" in path.read_text() for path in stage.folder.rglob("*") if path.is_file())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "prefix"), [("pi", "local/"), ("openai", "")])
def test_through_a_real_agent(name, prefix, stage, tmp_path, monkeypatch):
    def judge(request):
        [label] = [part[0] for part in request.text.split("## Version ")[1:] if "Ops" in part]
        return Say(f"**RANKING:** {label}, {', '.join(sorted(set('XYZ') - {label}))}")

    with agent_under_test(name, tmp_path, monkeypatch) as agent:
        limited = [Fail(429, "Slow down", {"retry-after": 0})] if name == "openai" else []
        revision = Say(f"<document>\n{OWNED}</document>\nI added an owner.")
        agent.model.script(*limited, Say("1. No owner."), revision, Say("Ship it."), then=judge)
        models = ["--model", f"{prefix}scripted", "--judge-model", f"{prefix}other"]
        done = stage.project.run(
            "autoreason", "plan.md", "--agent", name, *models, "--max-passes", "1", "--json"
        )

    result, requests = json.loads(done.stdout), agent.model.requests[len(limited) :]
    assert (result["winners"], result["calls"], stage.final) == (["B"], 6, OWNED)
    assert [request.body["model"] for request in requests] == ["scripted"] * 3 + ["other"] * 3
    assert not any(request.tools for request in requests)
    assert stage.record.input_tokens == 6 * INPUT_TOKENS
    assert stage.record.passes[0].cost_usd == result["cost_usd"]
    assert bool(result["cost_usd"]) == (name == "pi")


def test_apply_changes_only_what_the_writer_changed_and_saves_the_old_bytes(stage):
    old = "\f\n# Plan\r\n\nOne\fpage,\u2028two \x1b[1mbold\x1b[0m\x85.\r\nShip in May.\n\f\n".encode()
    stage.document.write_bytes(old)
    copy = f"tr -d '\\r' < {stage.document} | sed 's/May./May. Ops owns it./'"
    said = stage.cast(reviser=copy).play("--max-passes", 1, "--apply")["said"]
    assert stage.document.read_bytes() == old.replace(b"May.", b"May. Ops owns it.")
    (saved,) = stage.folder.glob("saved/*/plan.md")
    assert (saved.read_bytes(), str(saved) in said) == (old, True)


def test_it_ends_with_what_changed_and_why_and_is_applied_later_for_nothing(stage):
    told = stage.project.run(*stage.command()).stdout
    assert "-Ship the importer in May.\n+Ship the importer in May. Ops owns it.\n" in told
    assert (
        "the revision won, put first by 3 of 3 judges.\n  The critic had found:\n    1. Nobody owns it."
        in told
    )
    assert stage.play("--apply")["winners"] == ["B", "A", "A"]
    assert (stage.document.read_text(), len(stage.prompts())) == (OWNED, 18)


@pytest.mark.slow
def test_max_cost_halts_it_if_a_reply_has_no_cost(stage, tmp_path, monkeypatch):
    with agent_under_test("openai", tmp_path, monkeypatch) as agent:
        agent.model.script(Stream(["1. No owner."]), Stream([OWNED]))
        done = stage.project.run(
            "autoreason", "plan.md", "--agent", "openai", "--json", "--max-cost", "1", code=1
        )
    assert (json.loads(done.stdout)["calls"], "reports no cost" in done.stderr) == (1, True)


@pytest.mark.slow
def test_max_cost_stops_it_and_what_was_paid_gives_an_estimate(stage, tmp_path, monkeypatch):
    command = ("autoreason", "plan.md", "--agent", "openai", "--max-passes", "1", "--json", "--max-cost")
    with agent_under_test("openai", tmp_path, monkeypatch) as agent:
        agent.model.script(
            *(Stream([text], usage={"cost": 0.4}) for text in ("1. No owner.", OWNED, "Ship it."))
        )
        first = stage.project.run(*command, "0.7")
        second = stage.project.run(*command, "0.1")
    ends = [json.loads(done.stdout) for done in (first, second)]
    assert [(end["stop_reason"], end["calls"]) for end in ends] == [("cost_budget", 2), ("cost_budget", 3)]
    assert "8,000 tokens" in first.stderr
    assert "about $2.40, going by the last tournament" in second.stderr
