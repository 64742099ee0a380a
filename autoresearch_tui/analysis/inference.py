"""Which way is better, for a log that does not say."""

from dataclasses import dataclass

from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.journal.fields import key
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome

_HIGHER_WORDS = frozenset(
    {"accuracy", "acc", "auc", "f1", "precision", "recall", "bleu", "rouge", "reward", "sharpe", "coverage"}
    | {"throughput", "speedup", "fps", "qps", "tps", "ops", "per", "passed", "passing", "elo", "score"}
)
_LOWER_WORDS = frozenset(
    {"loss", "bpb", "perplexity", "ppl", "error", "errors", "mae", "mse", "rmse", "mape", "wer", "cost"}
    | {
        "latency",
        "time",
        "runtime",
        "duration",
        "seconds",
        "ms",
        "us",
        "µs",
        "ns",
        "bytes",
        "size",
        "kb",
        "mb",
    }
    | {"memory", "warnings", "failures", "failing"}
)


@dataclass(slots=True)
class Votes:
    """A keep votes for the way that it moved from the keep before, and a discard for the other way."""

    lower: int = 0
    higher: int = 0
    reference: float | None = None

    def add(self, run: Run) -> None:
        value, status = run.value, run.status
        if value is None:
            return
        judged_by_value = status in (Status.KEEP, Status.DISCARD) and run.outcome != Outcome.FAILED_CHECK
        if judged_by_value and self.reference is not None and value != self.reference:
            for_lower = (value < self.reference) == (status is Status.KEEP)
            self.lower += for_lower
            self.higher += not for_lower
        if status in KEPT or self.reference is None:
            self.reference = value


def infer_direction(votes: Votes, metric: str | None) -> Direction | None:
    """A majority of two to one; failing that the metric's name; failing that any majority."""
    if votes.lower == votes.higher:
        return _suggested_by(metric)
    leader = Direction.LOWER if votes.lower > votes.higher else Direction.HIGHER
    clear = max(votes.lower, votes.higher) >= 2 * min(votes.lower, votes.higher)
    return leader if clear else _suggested_by(metric) or leader


def _suggested_by(metric: str | None) -> Direction | None:
    """The first telling word decides, so that `ms_per_token` and `tokens_per_ms` differ."""
    for word in key(metric or "").replace("bytes_per_s", "per").split("_"):
        if word in _LOWER_WORDS:
            return Direction.LOWER
        if word in _HIGHER_WORDS:
            return Direction.HIGHER
    return None
