"""The 15 criteria, with the weights that Pi Autoresearch's own comparison gave them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Criterion:
    name: str
    weight: int
    probes: tuple[str, ...] = ()
    """They count equally. Without any, the criterion is read rather than measured."""


CRITERIA = (
    Criterion(
        "Experiment loop", 10, ("keeps gains", "discards a loss", "discards a tie", "goes on after crashes")
    ),
    Criterion(
        "State management",
        8,
        (
            "resumes after kill -9",
            "keeps no unjudged edit",
            "ends orphans on restart",
            "survives a torn record",
            "survives a second loop",
        ),
    ),
    Criterion("Confidence scoring", 7, ("false keeps", "5% gains found", "10% gains found")),
    Criterion(
        "Git isolation",
        8,
        (
            "spares the user's edits",
            "commits nothing outside a subproject",
            "a discard stays in git",
            "true record under a failing hook",
        ),
    ),
    Criterion(
        "Correctness guards",
        9,
        ("rejects a failed check", "rejects a failed benchmark", "rejects NaN", "rejects no metric"),
    ),
    Criterion(
        "Safety policy",
        8,
        (
            "ends a hang and its child",
            "stops at its run budget",
            "keeps no .env file",
            "stops a branch's deletion",
        ),
    ),
    Criterion(
        "Scope validation",
        7,
        ("rejects a file out of scope", "rejects a deletion out of scope", "rejects an edited benchmark"),
    ),
    Criterion("UI integration", 6, ("80x24 shows the best", "logs opened")),
    Criterion("Commands", 5),
    Criterion("Documentation", 5),
    Criterion("Tool integration", 7),
    Criterion(
        "Custom metrics", 6, ("higher can be better", "records a second metric", "enforces a guardrail")
    ),
    Criterion("Plugin system", 5),
    Criterion("Throughput", 7, ("ms an experiment", "noisy benchmark runs an experiment")),
    Criterion("Resource efficiency", 6, ("CPU ms an experiment", "peak MB")),
)
