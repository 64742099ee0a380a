"""Stands in for a language model: a shell script with a prepared answer for each run."""

import shlex

from tests.project import by_run

MODEL = """\
# Threat model

## Assets
- Each user's notes
- Files beside the attachments

## Trust boundaries
- Every argument of notes/store.py comes from a request

## Threats
| STRIDE | OWASP | Severity | Threat |
|---|---|---|---|
| Tampering | A03 | medium | The body given to add alters the statement |
| Information disclosure | A01 | critical | read_note shows a note to another user |
"""

OWNER_TEST = """\
from notes import store

TITLE = "Any user can read any note"
LOCATION = "notes/store.py:25"
REMEDY = "Compare the note's owner with the user."


def test_ordinary_use():
    db = store.connect()
    assert store.read_note(db, "owner", store.add(db, "owner", "milk")) == "milk"


def test_threat(tmp_path):
    db = store.connect()
    number = store.add(db, "owner", "secret")
    try:
        shown = store.read_note(db, "other", number)
    except PermissionError:
        return
    assert shown != "secret", "another user read the note"
"""


def with_threat(body):
    head = OWNER_TEST.partition("def test_threat")[0]
    return f"{head}def test_threat(tmp_path):\n    {body}\n"


HELD_TEST = with_threat(
    "db = store.connect(); store.add(db, 'a', \"');\"); assert store.notes_of(db, 'a') == [\"');\"]"
)


def put(text, path='"$AUTORESEARCH_DRAFT"'):
    return f"printf %s {shlex.quote(text)} > {path}"


def scripted(project, *steps, after=1):
    """Options for an agent whose first step answers the run after `after`."""
    return "--agent-cmd", project.script(by_run(*[":"] * (after - 1), *steps))
