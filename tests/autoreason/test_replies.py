"""Reading what models write: ballots, and documents with talk around them."""

import contextlib
from random import Random

import pytest
from hypothesis import example, given

from autoresearch_tui.workflows.autoreason.notes import document_in
from autoresearch_tui.workflows.autoreason.scoring import Unusable, read_ranking
from tests.strategies import made_of

SPELLINGS = [
    "RANKING: {}, {}, {}",
    "RANKING: [{}], [{}], [{}]",
    "RANKING: [{}, {}, {}]",
    "RANKING: ({}, {}, {})",
    "RANKING: <{}>, <{}>, <{}>",
    "**RANKING: {}, {}, {}**",
    "**RANKING:** {}, {}, {}",
    "**Ranking**: **{}**, **{}**, **{}**.",
    "## RANKING: {}, {}, {}",
    "> - `RANKING: {},{},{}`",
    "ranking : {} {} {}",
    "RANKING: {}{}{}",
    "RANKING: {} / {} / {}",
    "RANKING - {} > {} > {}",
    "RANKING: {} -> {} → {}",
    "RANKING：{}，{}，{}",
    "Final ranking: Version {}, Version {}, and Version {}",
    "Ranking (best to worst): {}, {}, {}",
    "Ranking, from worst to best: {2}, {1}, {0}",
    "Ranking (worst first): {2}, {1}, {0}",
    "Ranking, weakest first: {2}, {1}, {0}",
    "Ranking (weakest to strongest): {2}, {1}, {0}",
    "Ranking (worst last, best first): {}, {}, {}",
    "RANKING: ${} > {} > {}$",
    "RANKING: \\boxed{{{}, {}, {}}}",
    "RANKING：{}、{}、{}",
    "RANKING: 1. {} 2. {} 3. {}",
    "RANKING: {} (best), {} (second), {} (worst)",
    "RANKING: {0}, {1}, {2} ({0} is the clearest)",
    "RANKING: {0}, {1}, {2} - {0} is the clearest",
    "RANKING: {0}, {1}, {2}. {2} is padded.",
    "So my final ranking is {}, {}, {}.",
    "## Ranking\n\n{}, {}, {}",
    "RANKING:\n```\n{}, {}, {}\n```",
    "**RANKING:**\n1. Version {0} - tighter than {1}\n2. Version {1}\n3. Version {2}\n\nThat is all.",
    '{{"ranking": ["{}", "{}", "{}"]}}',
    "RANKING: {}, {}, {}\r\n\r\nThis ranking reflects the criteria. I rank X highly on style.",
]
BEFORE = [
    "",
    "## Ranking\n\nVersion X is long.\n",
    "**RANKING:**\nI weigh it.\n",
    "RANKING: Z, X, Y\nNo, wait.\n",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_last_ranking_is_read_in_each_spelling(spelling):
    for seed, before in enumerate(BEFORE * 3):
        order = Random(seed).sample("XYZ", 3)
        reply = before + spelling.format(*order)
        assert read_ranking(reply, "XYZ") == read_ranking(reply.lower(), "XYZ") == order, reply


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I like Y, X, Z.",
        "RANKING: <best>, <second>, <worst>",
        "RANKING: X, Y",
        "RANKING: X, X, Z",
        "RANKING: X, Y, Z, X",
        "RANKING: X = Y, Z",
        "RANKING: X/Y, Z",
        "RANKING: X < Y < Z",
        "RANKING: A, B, AB",
        "RANKING: X, Y, Z\nOn reflection:\nRANKING: Y, Y, Z",
        "## Ranking\nVersion X: vague\nVersion Y: the best\nVersion Z: long",
    ],
)
def test_nothing_is_guessed(reply):
    with pytest.raises(Unusable):
        read_ranking(reply, "XYZ")


@pytest.mark.slow
@given(made_of(["RANKING", "1.", *": \nXYZ,()*=é"], 6, 3, " "))
@example("Y , Z X")
def test_any_text_gives_a_whole_ranking_or_none(text):
    with contextlib.suppress(Unusable):
        assert sorted(read_ranking(f"RANKING: {text}", "XYZ")) == ["X", "Y", "Z"]


OLD = "# Plan\n\nShip in May.\n"
NEW = "# Plan\n\nShip in May. Ops owns it.\n"


@pytest.mark.parametrize(
    "reply",
    [
        NEW,
        f"I fixed it.\n<document>\n{NEW}</document>\nOwner added, for problem 1.",
        f"I put it between <document> tags:\n<document>{NEW}</document>",
        f"<think>Add an owner.</think>\n{NEW}",
        f"Sure! Here is the revised plan:\n\n---\n\n{NEW}\nLet me know if you want more.",
        f"Here's the revised version:\n```markdown\n{NEW}```\n\n**Changes made:**\n- An owner",
        f"{NEW}\n---\n\n## Summary of changes\n\n### Owner\nAdded.\n",
        f"{NEW}\nCHANGE NOTES: added an owner.",
        f"{NEW}\n*Note: I revised the second line.*",
        f"{NEW}\nProblem 1: fixed with an owner.",
        f"{NEW}\nChanges:\n1. An owner.\n",
        f"{NEW}\n## Key changes\n- An owner.\n",
        f"## What I changed\n\n- An owner\n\n{NEW}",
        f"<document>\n{NEW}\n## Changes made\n- An owner\n</document>",
        "# Plan\n\nShip in May. Ops owns it. *(Fixes problem 1: no owner.)*\n",
        "# Plan\n<!-- changed: owner -->\n\nShip in May. Ops owns it.\n",
        "# Plan\n\nShip in May. Ops owns it. This answers the critique.\n",
        f"{NEW}\nThe opening is from Version X.\n",
    ],
)
def test_change_notes_are_removed(reply):
    assert document_in(reply, "document", [OLD]) == NEW


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: Plan\n---\n\n    indented\n",
        "# Release\n\n## Changes made\n\n- Faster\n\nLet me know if it breaks.\n",
        "Here is the updated policy.\n\nVersion X of the API answers the critique.\n",
        "```json\n{}\n```\n",
        "Text\n\n---\n",
    ],
)
def test_what_only_looks_like_a_note_stays(text):
    assert document_in(text, "document", [text]) == text


def test_a_new_section_on_changes_is_content():
    text = f"{OLD}\n## Changes\n\n- The schema gains a column.\n"
    assert document_in(f"<document>{text}</document>", "document", [OLD]) == text


@pytest.mark.parametrize(
    "reply", ["", " \n", "<document></document>", "<document>\nShip", "Changes made: none"]
)
def test_a_reply_without_a_whole_document_is_of_no_use(reply):
    with pytest.raises(Unusable):
        document_in(reply, "document", [OLD])
