"""The results as Markdown, then METRIC lines. The first tool in the results is ours."""

import re
from collections.abc import Iterator, Sequence

from benchmarks.compare.criteria import CRITERIA
from benchmarks.compare.readings import ALSO_SUITS, DROID, UNPROBED
from benchmarks.compare.scoring import Score, marks, possible, ran_for_all, scores, total
from benchmarks.compare.values import Cost, Count, Results, Value


def render(results: Results, skipped: Sequence[str] = ()) -> str:
    scored = scores(results, CRITERIA)
    sections = {
        "Measured scores": _totals(results, scored),
        "Criteria": _criteria(results, scored),
        "Probes": _probes(results),
        "Not run": (f"- {reason}" for reason in skipped),
        "Advantages and ties": _standing(results, scored),
        "Where we lose": _losses(results, scored),
        "When to choose which": _advice(results, scored),
    }
    bodies = {title: "\n".join(lines) for title, lines in sections.items()}
    parts = [f"## {title}\n\n{body}" for title, body in bodies.items() if body]
    return "\n\n".join([*parts, "\n".join(_metrics(results, scored))])


def _totals(results: Results, scored: Sequence[Score]) -> Iterator[str]:
    for tool in results:
        points = total(scored, tool)
        yield f"- {tool}: {points:.1f} of {possible(scored)} ({points / possible(scored):.1%})"
    unmeasured = sum(criterion.weight for criterion in CRITERIA) - possible(scored)
    yield f"\nDroid, and criteria worth {unmeasured} more points, are read rather than measured and earn none."


def _criteria(results: Results, scored: Sequence[Score]) -> Iterator[str]:
    yield from _heading("Criterion", "Weight", *results, "Droid (read)")
    points = {score.criterion: score.points for score in scored}
    for criterion in CRITERIA:
        if criterion in points:
            cells = [f"{points[criterion][tool]:.1f}" for tool in results]
        elif criterion.probes:
            cells = ["not run"] * len(results)
        else:
            cells = [f"read: {UNPROBED[criterion.name][tool]}" for tool in results]
        yield _row(criterion.name, str(criterion.weight), *cells, DROID.get(criterion.name, "unknown"))


def _probes(results: Results) -> Iterator[str]:
    yield from _heading("Probe", *results, "Counts for")
    counts_for = {probe: criterion.name for criterion in CRITERIA for probe in criterion.probes}
    for probe in dict.fromkeys([*counts_for, *(probe for found in results.values() for probe in found)]):
        cells = [_show(found[probe]) if probe in found else "not run" for found in results.values()]
        yield _row(
            probe, *cells, counts_for.get(probe, "nothing") if ran_for_all(results, probe) else "nothing"
        )


def _standing(results: Results, scored: Sequence[Score]) -> Iterator[str]:
    ours, *peers = results
    for peer in peers:
        leads = {score.criterion.name: score.lead(ours, peer) for score in scored}
        yield f"- Ahead of {peer}: {_list([f'{name} (+{lead:.1f})' for name, lead in leads.items() if lead > 0])}"
        yield f"- Tied with {peer}: {_list([name for name, lead in leads.items() if not lead])}"


def _losses(results: Results, scored: Sequence[Score]) -> Iterator[str]:
    """Single probes too, because a criterion that we win can hide one."""
    ours, *peers = results
    probes = [probe for probe in results[ours] if ran_for_all(results, probe)]
    for peer in peers:
        leads = {score.criterion.name: score.lead(ours, peer) for score in scored}
        yield f"- Behind {peer}: {_list([f'{name} ({lead:.1f})' for name, lead in leads.items() if lead < 0])}"
        for probe in probes:
            mark = marks(results, probe)
            if mark[ours] < mark[peer]:
                yield f"  - {probe}: {_show(results[ours][probe])} against {_show(results[peer][probe])}"


def _advice(results: Results, scored: Sequence[Score]) -> Iterator[str]:
    for tool in dict.fromkeys([*results, *ALSO_SUITS]):
        reasons = []
        if best_at := [score.criterion.name for score in scored if _leads_all(score, tool)]:
            reasons.append(f"these matter most: {_list(best_at)} (measured)")
        if tool in ALSO_SUITS:
            reasons.append(f"{ALSO_SUITS[tool]} (read)")
        if reasons:
            yield f"- {tool}, if {'; or if '.join(reasons)}"


def _leads_all(score: Score, tool: str) -> bool:
    return tool in score.points and all(
        score.lead(tool, other) > 0 for other in score.points if other != tool
    )


def _metrics(results: Results, scored: Sequence[Score]) -> Iterator[str]:
    ours, *peers = results
    lead = total(scored, ours) - max(total(scored, peer) for peer in peers)
    figures = {"score difference": lead}
    for tool, found in results.items():
        figures[f"{tool} overall score"] = total(scored, tool)
        figures[f"{tool} overall percentage"] = 100 * total(scored, tool) / possible(scored)
        figures[f"{tool} rules failed"] = sum(value is False for value in found.values())
        for probe, value in found.items():
            if not isinstance(value, bool):
                figures[f"{tool} {probe}"] = value.times if isinstance(value, Count) else value.amount
    for name, figure in figures.items():
        key = re.sub(r"\W+", "_", name.replace("%", "pct")).lower()
        yield f"METRIC {key}={round(figure, 1):g}"


def _show(value: Value) -> str:
    match value:
        case Cost(amount):
            return f"{amount:,.0f}" if amount >= 20 else f"{amount:.1f}"
        case Count(times, out_of):
            return f"{times} of {out_of}"
        case _:
            return "pass" if value else "FAIL"


def _list(items: Sequence[str]) -> str:
    return ", ".join(items) or "nothing"


def _heading(*cells: str) -> tuple[str, str]:
    return _row(*cells), "|---" * len(cells) + "|"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
