"""Invented logs, and short ways to read them."""

import json

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate

TIME = "2026-05-01T09:00:00Z"

KARPATHY = (
    "commit\tval_bpb\tmemory_gb\tstatus\tdescription\n"
    "1a2b3c4\t1.204\t9.5\tkeep\tstart\n"
    '5d6e7f8\t0.000000\t0.0\tcrash\twider "café" model\n'
    "6d6e7f8\t1.1875\t9.5\tkeep\tless decay\n"
    "7d6e7f8\t1.31\t9.75\tdiscard\tmore decay\n"
)


def lines(*records):
    return "".join(json.dumps(r, separators=(",", ":"), ensure_ascii=False) + "\n" for r in records)


def config(direction="lower", **more):
    known = {"schema_version": 1, "name": "lexer", "metric": "ms", "direction": direction, "created_at": TIME}
    return {"type": "config", **known, **more}


def result(run, value, **more):
    return {"type": "result", "run": run, "metric": "ms", "value": value, "timestamp": TIME, **more}


def decision(run, action, **more):
    return {"type": "decision", "run": run, "action": action, "reason": "why", "timestamp": TIME, **more}


def native(runs, direction="lower", **more):
    """A log from pairs of value and action, in which `crash` stands for a crash and its discard."""
    records = [config(direction, **more)]
    for number, (value, action) in enumerate(runs, 1):
        crashed = action == "crash"
        records.append(result(number, value, status="crash" if crashed else "measured"))
        records.append(decision(number, "discard" if crashed else action))
    return lines(*records)


def pi(runs, direction="lower"):
    head = {"type": "config", "name": "lexer", "metricName": "ms", "bestDirection": direction}
    rows = ({"run": n, "metric": value, "status": status} for n, (value, status) in enumerate(runs, 1))
    return lines(head, *rows)


def save(folder, content, name="log.txt"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def load(folder, content, **options):
    return load_session(locate(save(folder, content)), **options)


def history(session):
    return [(run.value, run.status.value) for run in session.segment.runs]


def problems(session):
    return [(problem.line, problem.message) for problem in session.problems]
