"""Shows the metric that the user asked for in place of the log's own."""

from autoresearch_tui.journal.dialects.roles import named
from autoresearch_tui.journal.events import Config, Decision, Event, Problem, Run
from autoresearch_tui.journal.fields import label, quoted


class UnknownMetric(Problem):
    """A segment's first measured row lacks the metric that was asked for."""


class MetricChoice:
    """The name picks a column or a secondary metric. Where the log's metric has no name, it gives it one."""

    def __init__(self, metric: str) -> None:
        self._wanted = metric
        self._stated = Config()
        self._shown: Config | None = None
        self._secondary = False
        self._answered = False

    def apply(self, events: list[Event], line: int) -> list[Event]:
        chosen: list[Event] = []
        for event in events:
            if isinstance(event, Config):
                chosen.append(self._open(event))
                continue
            if isinstance(event, Run):
                if not self._shown:
                    chosen.append(self._open(Config()))
                chosen += self._choose(event, line)
            elif isinstance(event, Decision) and self._secondary:
                event.gain_pct = None
            chosen.append(event)
        return chosen

    def _open(self, config: Config) -> Config:
        self._stated, self._secondary, self._answered = config, False, False
        self._shown = Config(config.name, label(self._wanted), created_at=config.created_at)
        self._describe()
        return self._shown

    def _describe(self) -> None:
        """What the log says of its own metric does not hold for another. Rows may say more as they come."""
        stated = self._stated
        own = not self._secondary and (not stated.metric or named(self._wanted, [stated.metric]))
        source = stated if own else Config(segment=-1)
        if shown := self._shown:
            shown.direction, shown.unit, shown.ours = source.direction, source.unit, source.ours
            shown.seal, shown.segment = source.seal, source.segment
            if not stated.metric:  # A name for the metric does not say which column holds it.
                shown.column, shown.rival = source.column, source.rival

    def _choose(self, run: Run, line: int) -> list[Problem]:
        own, others = self._stated.metric, run.metrics or {}
        name = named(self._wanted, others)
        self._secondary = not named(self._wanted, [own]) if own else self._secondary or bool(name)
        self._describe()
        if not self._secondary:
            return []
        # A row may have a gap in the log's own column, and still a value in this one.
        measured = run.value is not None or (run.final and bool(name))
        run.value, run.before = others[name] if name and measured else None, None
        if not measured or self._answered:
            return []
        self._answered = True
        known = ", ".join(quoted(known) for known in [own, *others][:12])
        return (
            []
            if name
            else [
                UnknownMetric(line, f"No metric here is called {quoted(self._wanted)}. There are: {known}.")
            ]
        )
