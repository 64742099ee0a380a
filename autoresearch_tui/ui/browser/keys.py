"""What each key does in the list of sessions and in a replay."""

from autoresearch_tui.ui.actions import ACTIONS, LIVE_KEY, PANE_KEYS
from autoresearch_tui.ui.detail.frame import PALETTE, THEME, Key

EXPLANATION = {
    "kind": "Current is this project's session, and a segment an earlier part of a log, from before its metric "
    "or benchmark changed. The rest are archived sessions, security loops, tournaments and other logs.",
    "gain": "The best against the baseline; plus is better. ✓ marks an audited gain, and the others are "
    "estimates from the logged values.",
    "■ ● ◈": "The keeps of the pinned session, of the selected one, and of both. Each line ends in its own "
    "mark, and runs are counted from each one's start.",
}
BROWSER_KEYS = (
    Key("enter", "open", "enter", "open", "Open the session, to step through it"),
    Key("c", "compare", "c", "compare", "Pin the session to compare others with it, or unpin it"),
    Key("m", "next_axis", "m", "scale", "Compare values, gains, or shares of the whole gain"),
    Key(
        "i", "switch_figures", "i", "figures", "Show the figures in place of the chart, in a narrow terminal"
    ),
    Key("/", "search", "/", "search", "Search the sessions"),
    Key("question_mark", "explain", "?", "explain", "Explain the columns and the keys"),
    Key("r", "reload", "r", "reload", "Read the sessions again"),
    Key("down,j", "move(1)", "↓", "", "Select the next session"),
    Key("up,k", "move(-1)", "↑", "", "Select the previous session"),
    Key("pagedown", "page(1)", "pgdn", "", "Select a page further down"),
    Key("pageup", "page(-1)", "pgup", "", "Select a page further up"),
    Key("home,g", "to_end(-1)", "home", "", "Select the newest session"),
    Key("end,G", "to_end(1)", "end", "", "Select the oldest session"),
    Key("J", "scroll_figures(1)", "J", "", "Scroll the figures down"),
    Key("K", "scroll_figures(-1)", "K", "", "Scroll the figures up"),
    Key("q", "close", "q", "", "Close the list of sessions"),
    THEME,
    PALETTE,
    Key("escape", "back", "esc", "back", "End the search or the comparison, or else close the list"),
)

_REPLAYING = (
    Key("left", "travel(-1)", "←", "earlier", "Go back one run"),
    Key("right", "travel(1)", "→", "later", "Go on one run"),
    Key("space", "play", "space", "play", "Play the session run by run, or stop playing"),
    Key("[", "to_keep(-1)", "[", "earlier keep", "Go back to the previous keep"),
    Key("]", "to_keep(1)", "]", "later keep", "Go on to the next keep"),
    Key("<", "to_start", "<", "start", "Go to the start of the segment"),
    Key(">", "to_end", ">", "end", "Go to the last run"),
    Key("q", "close", "q", "", "Return to the list of sessions"),
)
_IN_FOOTER = ("open_run", "switch_view", "explain")
_VIEWING = [
    Key(each.keys, each.name, each.key_label, each.label if each.name in _IN_FOOTER else "", each.purpose)
    for each in ACTIONS
    if not each.name.startswith("app.") and each.keys not in ("left", "right", "escape", LIVE_KEY)
]
_BACK = Key("escape", "back", "esc", "back", "Shrink the pane, end the search, or else return to the list")
REPLAY_KEYS = (*_REPLAYING[:3], *_VIEWING, *_REPLAYING[3:], THEME, PALETTE, _BACK)
ENLARGING_KEYS = tuple(
    Key(key, f"enlarge('{key}')", key, "", f"Enlarge pane {number}")
    for number, key in enumerate(PANE_KEYS, 1)
)
