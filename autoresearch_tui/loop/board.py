"""Says in the live state what the loop is doing. Of several lanes, the one nearest a verdict speaks for it."""

from autoresearch_tui.journal.live import EXPERIMENT_PHASES, Lane, LiveState


class Board:
    def __init__(self, live: LiveState) -> None:
        self._live = live

    def show(self, lane: int | None, run: int, phase: str | None, detail: str | None) -> None:
        """None leaves the phase or detail as it is."""
        live = self._live
        if lane is None or not live.lanes:
            self._headline(run, phase, detail)
            return
        now = live.lanes[lane]
        if phase and phase not in EXPERIMENT_PHASES:
            detail = None  # While its station gets ready, a lane still says what it is trying.
        self._set(lane, Lane(run, phase or now.phase, now.detail if detail is None else detail))

    def clear(self, lane: int) -> None:
        if self._live.lanes:
            self._set(lane, Lane())

    def others_are_busy(self, run: int) -> bool:
        return any(lane.run not in (0, run) for lane in self._live.lanes)

    def _set(self, index: int, lane: Lane) -> None:
        live = self._live
        live.lanes = (*live.lanes[:index], lane, *live.lanes[index + 1 :])
        if busy := [lane for lane in live.lanes if lane.run]:
            front = max(busy, key=_nearness)
            has_moved = (front.run, front.phase) != (live.run, live.phase)
            self._headline(front.run, front.phase if has_moved else None, front.detail)

    def _headline(self, run: int, phase: str | None, detail: str | None) -> None:
        live = self._live
        live.run, live.phase = run, phase or live.phase
        live.detail = live.detail if detail is None else detail
        if phase not in (None, "asking"):
            live.pairs, live.gain_pct, live.evidence, live.pair_gains_pct = 0, None, 0.0, ""


def _nearness(lane: Lane) -> tuple[int, int]:
    return EXPERIMENT_PHASES.index(lane.phase) if lane.phase in EXPERIMENT_PHASES else -1, -lane.run
