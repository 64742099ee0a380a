"""Real logs from public repositories, read in place. One is opened if the tool finds all of its runs."""

import json

from benchmarks.compare.lab import CHECKOUT, Task
from benchmarks.compare.tools.base import Tool
from benchmarks.compare.values import Count, Value

CORPUS = CHECKOUT.parent / "shared/corpus"


def real_logs(kind: type[Tool]) -> dict[str, Value]:
    facts = json.loads((CORPUS / "expected.json").read_text())
    # A tool that understands nothing would also be right about a log without runs.
    runs = {CORPUS / name: known["runs"] for name, known in facts.items() if known["runs"]}
    with kind.session(Task(steps=())) as tool:
        found = tool.count_runs(list(runs))
    right = sum(count == expected for count, expected in zip(found, runs.values(), strict=True))
    return {"logs opened": Count(right, len(runs))}
