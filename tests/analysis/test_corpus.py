"""Real logs from public repositories, read in place."""

import json

import pytest

from autoresearch_tui.analysis.figures import Figures
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate


def facts(session):
    segment = session.segment
    return {
        "dialect": session.dialect,
        "runs": session.total_runs,
        "segments": len(session.segments),
        "metric": segment.metric,
        "direction": segment.direction,
        "segment_runs": len(segment.runs),
        "kept": segment.kept,
        "discarded": segment.discarded,
        "crashed": segment.crashed,
        "baseline": segment.baseline and segment.baseline.value,
        "best": segment.best and segment.best.value,
    }


@pytest.fixture
def corpus(shared):
    expected = json.loads((shared / "corpus" / "expected.json").read_text())
    assert expected
    return {shared / "corpus" / name: known for name, known in expected.items()}


def test_every_log_gives_its_known_facts(corpus):
    wrong = {}
    for path, known in corpus.items():
        session = load_session(locate(path))
        found = facts(session)
        wrong |= {(str(path), k): (found[k], v) for k, v in known.items() if v is not None and found[k] != v}
        assert Figures.of(session).experiments <= found["segment_runs"]
        assert session.segment.verdicts.discarded == found["discarded"]
    assert wrong == {}


def test_every_log_is_found_from_its_project(corpus, shared):
    for path in corpus:
        project = shared / "corpus" / path.relative_to(shared / "corpus").parts[0]
        assert locate(project).log == path
