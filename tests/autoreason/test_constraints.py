"""What is checked before the first call, and what code checks in each version."""

import codecs
import json

import pytest

from autoresearch_tui.workflows.autoreason.checks import unsupported
from autoresearch_tui.workflows.autoreason.entry import is_vague, with_stated_limits
from autoresearch_tui.workflows.autoreason.records import Terms
from tests.autoreason.stage import PLAN

SOURCE = (
    'Sales were 1,200.50 in three shops. She said "we can\'t wait, so we ship". See https://a.example/q1.'
)


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("A plan of at most 1,200 words.", 1200),
        ("Keep it under 300 words, with a title", 300),
        ("Max. 50 words", 50),
        ("No more than 80 words; be kind", 80),
        ("It must not exceed 80 words", 80),
        ("A memo, 200 words or fewer", 200),
        ("A memo of 200 words, max", 200),
        ("Respect the 150-word limit", 150),
        ("Between 100 and 200 words", 200),
        ("Three sections in under 300 words", 300),
        ("At most 300 words with short sentences", 300),
        ("At least 100 words", None),
        ("No fewer than 100 words", None),
        ("Keep sentences under 20 words", None),
        ("At most 20 words per bullet", None),
        ("Open with a summary of at most 50 words", None),
    ],
)
def test_a_limit_in_the_task_is_found(task, words):
    assert with_stated_limits(Terms(task=task)).max_words == words
    assert with_stated_limits(Terms(task=task, max_words=7)).max_words == 7


def test_vague_tasks():
    assert all(is_vague(Terms(task=task)) for task in ("", "Make it better, please!", "improve this plan"))
    assert not is_vague(Terms(task="A one-page launch plan for engineers"))
    assert not is_vague(Terms(criteria=["Names an owner"]))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("## 2. Sales\n\n7. They were 1200.5 in 3 shops: [report](https://a.example/q1).", None),
        ("She said “We can’t wait… so we *ship*.”\n\n> we ship\n\n> needs_source: the date", None),
        ("Sales were 200.", "Numbers not found in the source: 200."),
        ("Sales were 1,200.55 in 2031.", "Numbers not found in the source: 1,200.55, 2031."),
        ('She said "we can wait".', "Quotations not found in the source: “we can wait”."),
        ("> So we sail", "Quotations not found in the source: “So we sail”."),
        ("See https://a.example/q.", "Links not found in the source: https://a.example/q."),
        ("See [this](docs/7.md).", "Links not found in the source: docs/7.md."),
    ],
)
def test_facts_are_looked_up_in_the_source(text, found):
    assert unsupported(text, [SOURCE]) == ([found] if found else [])


@pytest.mark.parametrize(
    ("file", "options", "said"),
    [
        ("plna.md", [], "Cannot read plna.md"),
        ("plan.md", ["--source", "ntoes.md"], "Cannot read ntoes.md"),
        ("plan.md", ["--mode", "source"], "needs a source"),
        ("plan.md", ["--mode", "artifact", "--source", "other.txt"], "implies source mode"),
        ("plan.md", ["--source", "cut.json"], "not valid JSON"),
        ("plan.md", ["--source", "big.txt"], "too large for the model"),
        ("plan.md", ["--output", "./plan.md"], "one of the inputs"),
        ("plan.md", ["--output", "no/such.md"], "cannot be written"),
        ("plan.md", ["--draft"], "has text already"),
        ("empty.md", [], "is empty"),
        ("picture.png", [], "not plain text"),
        ("bench.sh", ["--yes"], "--allow-code"),
        ("code.txt", [], "--allow-code"),
    ],
)
def test_bad_input_is_refused_before_anything_is_paid_or_written(stage, file, options, said):
    stage.project.write({"cut.json": '{"a": ', "big.txt": "word " * 80_000, "empty.md": "\n"})
    stage.project.write({"picture.png": "\x89PNG\r\n\0\0", "code.txt": "def f(x):\n    return x\n"})
    assert said in stage.play(*options, file=file, code=1)["said"]
    assert not stage.prompts()
    assert not stage.project.files.folder.exists()


def test_code_that_is_accepted_and_a_vague_task(stage):
    said = stage.play("--allow-code", "--max-passes", 1, file="bench.sh", task="make it better")["said"]
    assert "vague" in said
    assert "Calls:   6," in said


@pytest.mark.slow
def test_a_version_over_the_limit_cannot_win(stage):
    result = stage.play(task="A launch plan for engineers in at most 7 words")
    assert (result["winners"], stage.final) == (["A", "A"], PLAN)
    assert stage.record.passes[0].scores["B"] == 9
    assert all("It has 9 words, over the limit of 7." in prompt for prompt in stage.prompts("judge"))
    none_fits = stage.play("--max-words", 2, "--max-passes", 1)
    assert none_fits["warnings"] == ["It has 9 words, over the limit of 2."]


def test_source_mode_tells_every_role_the_rules_and_the_judges_what_was_invented(stage):
    facts = json.dumps({"quote": 'Café said "go\non"', "shops": 12})
    (stage.project.folder / "facts.json").write_bytes(codecs.BOM_UTF16_LE + facts.encode("utf-16-le"))
    stage.cast(reviser="""echo 'Ops said "Café said go on" to 12 shops and 77 vans.'""")
    result = stage.play("--source", "facts.json", "--max-passes", 1)

    assert all(facts in prompt and "needs_source" in prompt for prompt in stage.prompts())
    finding = "Numbers not found in the source: 77."
    assert stage.record.passes[0].findings == {"A": [], "B": [finding], "AB": []}
    for prompt in stage.prompts("judge"):
        [section] = [section for section in prompt.split("\n## ") if finding in section]
        assert "77 vans" in section
    assert result["warnings"] == [finding]
