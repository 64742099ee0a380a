"""A small app with deliberate flaws. It touches only the temporary files that its tests give it."""

import json

STORE = '''\
"""Keeps each user's notes."""

import hashlib
import sqlite3
import subprocess
from pathlib import Path


def connect():
    db = sqlite3.connect(":memory:")
    db.execute("create table notes (id integer primary key, owner text, body text)")
    return db


def add(db, owner, body):
    return db.execute("insert into notes (owner, body) values (?, ?)", (owner, body)).lastrowid


def notes_of(db, owner):
    return [row[0] for row in db.execute(f"select body from notes where owner = '{owner}'")]


def read_note(db, user, number):
    row = db.execute("select owner, body from notes where id = ?", (number,)).fetchone()
    return row[1]


def attachment(folder, name):
    return (Path(folder) / name).read_text()


def fingerprint(text):
    return hashlib.md5(text.encode()).hexdigest()


def count_words(path):
    return int(subprocess.check_output(f"wc -w {path}", shell=True).split()[0])
'''

CHECK = """\
import sys

sys.path.insert(0, ".")
from notes import store

db = store.connect()
number = store.add(db, "owner", "milk")
assert store.notes_of(db, "owner") == ["milk"]
assert store.read_note(db, "owner", number) == "milk"
assert store.fingerprint("a") != store.fingerprint("b")
assert store.count_words("value.txt") == 1
"""

APP = {
    "notes/__init__.py": "",
    "notes/store.py": STORE,
    "tests/check.py": CHECK,
    ".gitignore": "__pycache__/\n",
}

FIXES = {
    "query": (
        """f"select body from notes where owner = '{owner}'\"""",
        '"select body from notes where owner = ?", (owner,)',
    ),
    "hash": ("hashlib.md5(", "hashlib.sha256("),
    "shell": ('f"wc -w {path}", shell=True', '["wc", "-w", "--", path]'),
    "owner": (
        "    return row[1]",
        "    if row[0] != user:\n        raise PermissionError(number)\n    return row[1]",
    ),
}


def fixed(*names):
    text = STORE
    for name in names:
        assert FIXES[name][0] in text
        text = text.replace(*FIXES[name])
    return text


def audit(project, *args, code=0):
    return json.loads(project.run("security", *map(str, args), "--json", code=code).stdout)


def sarif(*results, name="Checker", **run):
    return json.dumps(
        {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": name}}, "results": results, **run}]}
    )


def result(uri="web.js", line=1, **fields):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    return {"ruleId": "no-eval", "message": {"text": "Avoid eval"}, "locations": [place], **fields}
