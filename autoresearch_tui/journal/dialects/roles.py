"""What a column or key is for, going by its name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from autoresearch_tui.journal.fields import key

# Each list is in order of preference.
_NAMES = {
    "verdict": "decision verdict keep kept accepted status action result outcome event",
    "value": "metric_after metric_value primary_metric primary_value median value metric after primary",
    "number": "run iteration iter cycle experiment exp trial round run_id experiment_id exp_id id no n "
    "run_number run_no run_num exp_no exp_num experiment_number attempt index idx",
    "description": "description desc change change_summary summary idea hypothesis name note notes comment "
    "lesson message experiment",
    "commit": "commit commit_hash commit_sha git_commit sha hash",
    "time": "timestamp ts datetime created_at date",
    "reason": "reason rationale",
    "error": "error",
    "metric_name": "metric_name primary_metric metric",
    "direction": "direction best_direction metric_direction",
    "unit": "unit metric_unit",
    "delta": "delta metric_delta",
}
_RANKS = {role: {name: rank for rank, name in enumerate(names.split())} for role, names in _NAMES.items()}
_NEVER_THE_METRIC = re.compile(
    r"|type|segment|confidence|guard|branch|exit_code|(.*_)?(delta|before|baseline|previous|prev)(_.*)?"
)


@dataclass(frozen=True, slots=True)
class Roles:
    """For each role, the names that may fill it, the likeliest first."""

    verdict: tuple[str, ...]
    value: tuple[str, ...]
    number: tuple[str, ...]
    description: tuple[str, ...]
    commit: tuple[str, ...]
    time: tuple[str, ...]
    reason: tuple[str, ...]
    error: tuple[str, ...]
    metric_name: tuple[str, ...]
    direction: tuple[str, ...]
    unit: tuple[str, ...]
    delta: tuple[str, ...]
    other: tuple[str, ...]
    """Names without a role, which may be those of measurements."""


@lru_cache(maxsize=64)
def roles_of(names: tuple[str, ...]) -> Roles:
    keys = {name: key(name) for name in names}
    found = {role: _ranked(keys, ranks) for role, ranks in _RANKS.items()}
    found["value"] += tuple(n for n in names if keys[n].startswith("primary_") and n not in found["value"])
    taken = {name for role in found.values() for name in role}
    other = [name for name in names if name not in taken and not _NEVER_THE_METRIC.fullmatch(keys[name])]
    return Roles(**found, other=tuple(other))


def named(wanted: str | None, names: Iterable[str]) -> str | None:
    """The name that is `wanted`, whatever its capitals and separators."""
    wanted = key(wanted or "")
    return next((name for name in names if key(name) == wanted), None) if wanted else None


@lru_cache(maxsize=256)
def before_of(name: str, names: tuple[str, ...]) -> str | None:
    """The name that holds the earlier value of this one: `score_before` for `score` or `score_after`."""
    wanted = {*key(name).split("_"), "before"} - {"after"}
    return next((each for each in names if each != name and set(key(each).split("_")) == wanted), None)


def _ranked(keys: dict[str, str], ranks: dict[str, int]) -> tuple[str, ...]:
    return tuple(sorted((name for name in keys if keys[name] in ranks), key=lambda name: ranks[keys[name]]))
