"""Follows the curves of a baseline or a verdict: shows them, saves them, and ends a hopeless run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autoresearch_tui.curves import CURVES_FILE, Curve, Curves
from autoresearch_tui.files import write_atomically
from autoresearch_tui.measuring.rig import Listener, Rig
from autoresearch_tui.metric import Direction
from autoresearch_tui.readings.training_output import CurveReader
from autoresearch_tui.referee.early_stop import why_hopeless
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.workspace.repository import Revision, digest

NO_CURVE = (
    "`--stop-early` has no curve of the best to go by. It needs lines such as `METRIC name=value step=N`, "
    "with steps that only rise, and the result at the last."
)
_REMEMBERED = 16


class CurveWatch:
    """One for a benchmark. It sees only the runs that are made while it is `comparing`."""

    def __init__(self, rig: Rig, listener: Listener, warn: Callable[[str], object]) -> None:
        self._rig, self._listener, self._warn = rig, listener, warn
        self._trees: dict[Side, str] = {}
        self._curves = Curves()
        self._yardstick: Curve = ()
        """The best's curve, if it leads to its result."""
        self._may_stop = False

    @contextmanager
    def comparing(self, best: Revision, attempt: Revision | None, outputs: dict[str, str]) -> Iterator[None]:
        """Without an attempt, this is the baseline."""
        self._trees = {Side.BEST: best.tree} | ({Side.CANDIDATE: attempt.tree} if attempt else {})
        self._yardstick = self._recall(best.tree)
        self._curves = Curves(best=self._yardstick)
        self._may_stop = self._rig.settings.stop_early
        try:
            yield
        finally:
            curves = self._curves if attempt else Curves(self._curves.best)
            if len(curves.candidate) > 1:
                outputs[CURVES_FILE] = curves.as_json()
            self._trees = {}
            self._listener.curves("")

    def follow(self, side: Side | None, metric: str | None, direction: Direction | None) -> "WatchedRun":
        """`side` is None for a run that is to leave no trace."""
        side = side if side in self._trees and not self._rig.settings.wall_time else None
        may_stop = self._may_stop and side is Side.CANDIDATE
        return WatchedRun(self, side, metric, direction if may_stop else None, self._yardstick)

    @property
    def environment(self) -> dict[str, str]:
        """Python holds back what it prints to a pipe, so a curve would come only at the end."""
        return {"PYTHONUNBUFFERED": "1"} if self._rig.settings.stop_early or any(self._curves) else {}

    def show(self, side: Side, curve: Curve) -> None:
        was = self._curves
        self._curves = Curves(was.candidate, curve) if side is Side.BEST else Curves(curve, was.best)
        self._listener.curves(self._curves.as_json())

    def learn(self, side: Side, curve: Curve) -> None:
        """Of a run that came to its end. The curve is empty if it is no guide to the result."""
        if side is Side.CANDIDATE:
            self._may_stop = False  # Each further seed would be one more chance to lose by bad luck.
        elif curve:
            self._yardstick = curve
        elif self._may_stop and not self._yardstick:
            self._warn(NO_CURVE)
        if curve:
            self._remember(self._trees[side], curve)

    def _path(self, tree: str) -> Path:
        return self._rig.repository.private_folder / "curves" / digest(self._rig.terms, tree)

    def _recall(self, tree: str) -> Curve:
        """From a file, since the best may have been measured by another process or measurer."""
        try:
            text = self._path(tree).read_text(errors="replace")
            self._path(tree).touch()
        except OSError:
            return ()
        return Curves.from_json(text).best

    def _remember(self, tree: str, curve: Curve) -> None:
        path = self._path(tree)
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, Curves(best=curve).as_json())
        with suppress(FileNotFoundError):  # Another measurer is tidying up too.
            for old in sorted(path.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_REMEMBERED]:
                old.unlink()


class WatchedRun:
    """With a direction, it may be stopped."""

    def __init__(
        self,
        watch: CurveWatch,
        side: Side | None,
        metric: str | None,
        direction: Direction | None,
        best: Curve,
    ) -> None:
        self._watch, self._side, self._direction, self._best = watch, side, direction, best
        self._reader = CurveReader(metric)
        self._shown: Curve = []
        self.hopeless: str | None = None

    def feed(self, text: str) -> None:
        if self._side and not self.hopeless:
            self._reader.feed(text)

    def should_stop(self) -> bool:
        """To be asked often while it runs."""
        if self._update() and self._direction and not self._reader.restarted:
            self.hopeless = why_hopeless(self._shown, self._best, self._direction)
        return self.hopeless is not None

    def end(self) -> None:
        self._update()

    def led_to(self, result: float) -> None:
        if self._side:
            curve = self._shown
            is_guide = len(curve) > 1 and curve[-1][1] == result and not self._reader.restarted
            self._watch.learn(self._side, curve if is_guide else ())

    def _update(self) -> bool:
        curve = self._reader.curve
        if self._side is None or curve == self._shown:
            return False
        self._shown = curve
        self._watch.show(self._side, curve)
        return True
