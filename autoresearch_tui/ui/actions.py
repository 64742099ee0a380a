"""What each key does on the dashboard."""

from dataclasses import replace

from textual.binding import Binding

from autoresearch_tui.ui.keys import PALETTE, THEME, Action

PANE_KEYS = "1234567890"
LIVE_KEY = "o"
HOT_SPOTS_KEY = "H"
ENLARGE = Action("enlarge", "1-0", "enlarge", "Enlarge pane 1 to 10, or shrink it again")
GROUPS = {
    "The loop": (
        Action("app.start", "s", "start", "Start the experiment loop"),
        Action("app.control('pause')", "p", "pause", "Pause after this experiment, or resume"),
        Action("app.control('steer')", "t", "steer", "Steer the agent with a note", takes_text=True),
        Action("app.control('add_idea')", "i", "idea", "Add an idea to the backlog", takes_text=True),
        Action("app.control('skip')", "x", "skip", "Skip the present experiment"),
        Action("app.control('change_budget')", "b", "budget", "Change the budget", takes_text=True),
        Action("app.control('undo')", "u", "undo", "Undo the latest keep"),
        Action("app.control('switch_asking')", "w", "ask first", "Ask before each keep, or stop asking"),
        Action("app.review", "v", "review", "Review the keep that waits, or else all, up to a pull request"),
        Action(f"enlarge('{LIVE_KEY}')", LIVE_KEY, "output", "Enlarge the live output"),
        Action(
            f"enlarge('{HOT_SPOTS_KEY}')",
            HOT_SPOTS_KEY,
            "hot spots",
            "Show the hot spots, and what keeps did",
        ),
        Action(
            "app.control('settle_flags')",
            "F",
            "flags",
            "Clear a flag, or allow a kind of suspicion",
            takes_text=True,
        ),
        Action("app.show_context", "c", "context", "Show the agent's context and the budget"),
        Action("app.show_notices", "!", "notices", "List the notices and warnings so far"),
        Action("app.switch_bell", "B", "bell", "Silence the bell and notifications, or let them ring"),
    ),
    "The history and the chart": (
        Action("open_run", "enter", "open", "Open the selected run: diff, samples, prompt and output"),
        Action("search", "/", "search", "Search the history, by words or as in delta>2", takes_text=True),
        Action("next_filter", "h", "filter", "Filter the history: kept, discarded, crashed, flagged, all"),
        Action("sort", "S", "sort", "Sort the history by a column"),
        Action("switch_changes", "%", "side effects", "Show what each run did to the secondary metrics"),
        Action("choose_columns", "C", "columns", "Choose the history's columns"),
        Action("plot", "P", "plot", "Plot one metric against another, with the frontier"),
        Action("step(1)", "left", "earlier", "Select the run before"),
        Action("step(-1)", "right", "later", "Select the run after"),
        Action("chart('zoom(True)')", "+,=", "zoom in", "Zoom the chart in"),
        Action("chart('zoom(False)')", "-", "zoom out", "Zoom the chart out"),
        Action("chart('switch_range')", "a", "range", "Chart the last 25 experiments, or all"),
        Action("chart('switch_scale')", "L", "log", "Switch the chart between a log scale and a linear one"),
        Action("chart('switch_trimming')", "z", "", "Leave an early outlier out of the chart, or show it"),
        Action("chart('next_metric')", "m", "metric", "Chart the next secondary metric"),
        Action(
            "chart('switch_pairing')", "r", "measured", "Chart the values as measured, or the paired gains"
        ),
    ),
    "The dashboard": (
        Action("switch_view", "f", "view", "Switch between the standard view and all ten panes"),
        Action("next_page", ".", "page", "Show the next page of the ten panes, on a small terminal"),
        ENLARGE,
        Action("back", "escape", "back", "Shrink the pane, end the search, or return to the newest run"),
        Action("app.browse", "e", "sessions", "Browse, replay and compare past sessions"),
        Action("app.list_projects", "E", "projects", "List the projects of the folder that was opened"),
        Action("app.open_tournament", "d", "documents", "Open a tournament of autoreason"),
        Action("app.choose_log", "l", "logs", "Switch to another log of this project"),
        Action("app.control('install_guard')", "I", "guard", "Install the guard, so that a pause holds"),
        replace(THEME, label="theme"),
        Action("explain", "?", "explain", "Explain the focused pane's figures"),
        PALETTE,
        Action("app.quit", "q,ctrl+c,ctrl+q", "quit", "Quit, asking first if a loop is running"),
    ),
}
LISTED_ACTIONS = tuple(action for group in GROUPS.values() for action in group)
ACTIONS = tuple(action for action in LISTED_ACTIONS if action is not ENLARGE)
PANE_BINDINGS = [Binding(key, f"enlarge('{key}')") for key in PANE_KEYS]
