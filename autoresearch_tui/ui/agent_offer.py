"""Asks which agent makes the changes, where the settings name none and the tuner would have nothing to try."""

import shutil
from functools import partial

from textual.app import App
from textual.content import Content

from autoresearch_tui.agents.choice import ADAPTERS, has_writer
from autoresearch_tui.agents.tuner import NoMarkers, Tuner
from autoresearch_tui.contract.settings import load_settings, save_setting
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.ui.notices import Notices
from autoresearch_tui.ui.picker import Picker
from autoresearch_tui.ui.prompts import FormDialog

_COMMAND = "A command of my own"


def lacks_agent(files: SessionFiles) -> bool:
    try:
        spec = read_spec(files, {})
        if not (spec.settings.agent or spec.settings.agent_cmd):
            Tuner.check(files.project, spec.files_in_scope(spec.repository.head()))
    except UserError as error:  # The start itself tells of any other.
        return isinstance(error, NoMarkers)
    return False


async def offer_agents(app: App[None], notices: Notices, files: SessionFiles) -> bool:
    """Whether one was chosen. It is saved in the settings."""
    missing = [name for name in ADAPTERS if not shutil.which(name)]
    about = {name: f"{kind.title}, on your account" for name, kind in ADAPTERS.items() if name not in missing}
    about |= {_COMMAND: "any program"} | dict.fromkeys(missing, "not installed")
    rows = {name: Content.assemble(f"{name:<22}", (text, "dim")) for name, text in about.items()}

    def save(key: str, value: str) -> None:
        try:
            save_setting(files, key, value)
        except OSError as error:
            raise UserError(f"Cannot write {error.filename}: {error.strerror}.") from error

    try:
        name = await app.push_screen_wait(Picker("Which agent makes the changes?", rows, None, "start"))
        if name == _COMMAND:
            how, send = "It gets the prompt on stdin, and edits files.", partial(save, "agent_cmd")
            await app.push_screen_wait(FormDialog("The agent's command", how, {"›": ""}, send))
        elif name in missing:
            cure = f"Install it with `npm install -g {ADAPTERS[name].package}`, and press s again."
            raise UserError(f"{name} is not installed.", cure)
        elif name:
            save("agent", name)
        return has_writer(load_settings(files))
    except UserError as error:
        notices.tell("The loop cannot start", f"{error.problem}\n\n{error.cure}")
        return False
