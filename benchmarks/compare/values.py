"""What a probe reports. A bool is a rule that the tool passed or failed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Count:
    """How often something happened, out of how many chances."""

    times: int
    out_of: int
    wanted: bool = True


@dataclass(frozen=True)
class Cost:
    """An amount of which less is better."""

    amount: float


Value = bool | Count | Cost
Results = dict[str, dict[str, Value]]
"""By tool, then by probe."""
