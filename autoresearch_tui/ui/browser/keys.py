"""What each key does in the list of sessions and in a replay."""

from dataclasses import replace

from autoresearch_tui.ui.actions import ACTIONS, LIVE_KEY
from autoresearch_tui.ui.keys import PALETTE, THEME, Action

EXPLANATION = {
    "kind": "Current is this project's session, and a segment an earlier part of a log, from before its metric "
    "or benchmark changed. The rest are archived sessions, security loops, tournaments and other logs.",
    "gain": "The best against the baseline; plus is better. ✓ marks an audited gain, and the others are "
    "estimates from the logged values.",
    "■ ● ◈": "The keeps of the pinned session, of the selected one, and of both. Each line ends in its own "
    "mark, and runs are counted from each one's start.",
}
_REVIEW = Action("review", "v", "review", "Review the session's keeps and their diff")
BROWSER_KEYS = (
    Action("open", "enter", "open", "Open the session, to step through it"),
    _REVIEW,
    Action("compare", "c", "compare", "Pin the session to compare others with it, or unpin it"),
    Action("next_axis", "m", "scale", "Compare values, gains, or shares of the whole gain"),
    Action("switch_figures", "i", "figures", "Show the figures in place of the chart, in a narrow terminal"),
    Action("search", "/", "search", "Search the sessions"),
    Action("explain", "?", "explain", "Explain the columns and the keys"),
    Action("reload", "r", "reload", "Read the sessions again"),
    Action("move(1)", "down,j", "", "Select the next session"),
    Action("move(-1)", "up,k", "", "Select the previous session"),
    Action("page(1)", "pagedown", "", "Select a page further down"),
    Action("page(-1)", "pageup", "", "Select a page further up"),
    Action("to_end(-1)", "home,g", "", "Select the newest session"),
    Action("to_end(1)", "end,G", "", "Select the oldest session"),
    Action("scroll_figures(1)", "J", "", "Scroll the figures down"),
    Action("scroll_figures(-1)", "K", "", "Scroll the figures up"),
    Action("close", "q", "", "Close the list of sessions"),
    THEME,
    PALETTE,
    Action("back", "escape", "back", "End the search or the comparison, or else close the list"),
)

_REPLAYING = (
    Action("travel(-1)", "left", "earlier", "Go back one run"),
    Action("travel(1)", "right", "later", "Go on one run"),
    Action("play", "space", "play", "Play the session run by run, or stop playing"),
    Action("to_keep(-1)", "[", "earlier keep", "Go back to the previous keep"),
    Action("to_keep(1)", "]", "later keep", "Go on to the next keep"),
    Action("to_start", "<", "start", "Go to the start of the segment"),
    Action("to_end", ">", "end", "Go to the last run"),
    Action("close", "q", "", "Return to the list of sessions"),
)
_IN_FOOTER = ("open_run", "switch_view", "explain")
_VIEWING = [
    each if each.name in _IN_FOOTER else replace(each, label="")
    for each in ACTIONS
    if not each.name.startswith("app.") and each.keys not in ("left", "right", "escape", LIVE_KEY)
]
_BACK = Action("back", "escape", "back", "Shrink the pane, end the search, or else return to the list")
REPLAY_KEYS = (*_REPLAYING[:3], _REVIEW, *_VIEWING, *_REPLAYING[3:], THEME, PALETTE, _BACK)
