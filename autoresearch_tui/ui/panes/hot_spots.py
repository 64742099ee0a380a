from itertools import pairwise
from typing import ClassVar

from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.readings.hot_spots import HotSpot, Profile
from autoresearch_tui.text import one_line
from autoresearch_tui.ui.actions import HOT_SPOTS_KEY
from autoresearch_tui.ui.lines import Line, bar, cell, hint, leading, shortened, space, wrap
from autoresearch_tui.ui.panes.base import Pane, SessionWidget
from autoresearch_tui.ui.theme import Tone

_BAR = 12
_NOTABLE = 0.05
"""Smaller moves of a share are mostly the chance of sampling."""


class HotSpotsStrip(SessionWidget, can_focus=False):
    """One line above the chart."""

    def draw(self, width: int, height: int) -> list[Line]:
        profile = self.view.session.segment.profile
        parts: list[Line] = [
            [(f"{one_line(spot.function, 40)} ", Tone.PLAIN), (f"{spot.share:.0%}", Tone.STRONG)]
            for spot in profile.hot_spots[:5]
        ]
        head = hint(HOT_SPOTS_KEY, "hot spots")
        return [
            leading([head, *(parts or [[(one_line(profile.output.partition("\n")[0]), Tone.PLAIN)]])], width)
        ]


class HotSpots(Pane):
    KEY = HOT_SPOTS_KEY
    TITLE = "Hot Spots"
    EXPLANATION: ClassVar = {
        "Share": "The part of the profiled time that was spent in this function, or in code outside the scope "
        "that it called. A profile guides the agent, and never decides a verdict.",
        "Each keep": "The shares that moved by five points or more. When one function gets faster, the shares "
        "of the others grow. A dash means that it was not among the hot spots.",
    }

    def caption(self) -> Line:
        run = self.view.session.segment.profile.run
        return [] if run is None else [(f"the code of run {run}", Tone.MUTED)]

    def draw(self, width: int, height: int) -> list[Line]:
        segment = self.view.session.segment
        profile = segment.profile
        note = profile.note or (
            "No profile yet. The loop takes one as it starts." if profile.is_empty else ""
        )
        lines = wrap(note, width, Tone.MUTED) if note else []
        for spot in profile.hot_spots:
            lines += (shortened(line, width) for line in _spot(spot))
        lines += wrap(profile.output, width) if profile.output else []
        if keeps := _keeps(segment):
            lines += [[], [("What each keep did", Tone.STRONG)], *(shortened(line, width) for line in keeps)]
        return lines


def _spot(spot: HotSpot) -> list[Line]:
    head: Line = [(f"{spot.share:>4.0%} ", Tone.STRONG), *bar(spot.share, _BAR, Tone.WARNING), space(1)]
    place = f"  {one_line(spot.file)}:{spot.line}"
    lines = [[*head, (one_line(spot.function), Tone.PLAIN), (place, Tone.MUTED)]]
    inside = spot.mostly_in and f"mostly in {spot.mostly_in}"
    callers = f"called by {' < '.join(spot.callers)}" if spot.callers else ""
    if about := "; ".join(filter(None, (spot.lines_text, inside, callers))):
        lines.append([space(_BAR + 6), (one_line(about), Tone.MUTED)])
    return lines


def _keeps(segment: Segment) -> list[Line]:
    """Newest first."""
    lines: list[Line] = []
    profiles = [profile for profile in segment.profiles if profile.hot_spots]
    wanted = {profile.run for profile in profiles}
    names = {run.number: run.description for run in segment.runs if run.number in wanted} if wanted else {}
    for before, after in list(pairwise(profiles))[::-1]:
        if after.run is not None and before.run is not None and after.run > before.run:
            lines.append(
                [(f"Run {after.run} ", Tone.MUTED), (one_line(names.get(after.run, "")), Tone.PLAIN)]
            )
            lines += _moves(before, after) or [[space(2), ("No share moved much.", Tone.MUTED)]]
    return lines


def _moves(before: Profile, after: Profile) -> list[Line]:
    old, new = ({(spot.function, spot.file): spot.share for spot in p.hot_spots} for p in (before, after))
    moves = {key: new.get(key, 0) - old.get(key, 0) for key in old | new}
    lines: list[Line] = []
    for key in sorted(moves, key=lambda key: moves[key]):
        if abs(moves[key]) >= _NOTABLE:
            was, now = (cell(f"{s[key]:.0%}" if key in s else "–", 4, right=True) for s in (old, new))
            tone = Tone.GOOD if moves[key] < 0 else Tone.MUTED
            lines.append([space(2), (f"{was} → {now}  ", tone), (one_line(key[0]), Tone.PLAIN)])
    return lines
