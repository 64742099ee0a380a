"""What a metric's name suggests."""

import re

from autoresearch_tui.journal.fields import key
from autoresearch_tui.metric import Direction

_WORDS = {
    word: direction
    for direction, words in {
        Direction.HIGHER: "accuracy acc auc f1 precision recall bleu rouge reward sharpe coverage throughput "
        "speedup fps qps tps ops passed passing elo score",
        Direction.LOWER: "loss bpb bpc perplexity ppl error errors mae mse rmse mape wer cost latency time "
        "runtime duration seconds ms us µs ns bits bytes size kb mb memory warnings failures failing",
    }.items()
    for word in words.split()
}
_SIZES = frozenset({"bits", "bytes", "kb", "mb"})
_RATE = re.compile(r"(.*)_per_(?:[mnuµ]?s|sec|second|min|minute|hour)(?:_.*)?|(.*(?:bits|bytes|[kmg]b))_s")


def suggested_direction(metric: str | None) -> Direction | None:
    """The first telling word decides. Of `a_per_b` only `a` tells, and an amount per time is a speed."""
    name = key(metric or "")
    rate = _RATE.fullmatch(name)
    words = ((rate[1] or rate[2] or "") if rate else name.partition("_per_")[0]).split("_")
    telling = (_WORDS[word] for word in words if word in _WORDS and not (rate and word in _SIZES))
    return next(telling, Direction.HIGHER if rate else None)
