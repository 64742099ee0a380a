"""The session's commands, agent and budgets: what each means, and reading them from settings.toml."""

import difflib
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from autoresearch_tui.contract import settings_text
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, read_typed_file, write_atomically
from autoresearch_tui.text import one_line

SETTINGS_FORMAT = 1
_RIVALS = {"agent": "agent_cmd", "agent_cmd": "agent"}


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _blank_as_unset(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


_Text = Annotated[str | None, BeforeValidator(_blank_as_unset)]
_Count = Annotated[int, Field(ge=0), BeforeValidator(_not_a_switch)]
_Amount = Annotated[float, Field(ge=0), BeforeValidator(_not_a_switch)]
_Positive = Annotated[float, Field(gt=0), BeforeValidator(_not_a_switch)]


def _setting(default: object, description: str, example: object = None) -> Any:
    return Field(default, description=description, examples=[default if example is None else example])


class Settings(BaseModel):
    """The descriptions become the comments of settings.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: _Count = _setting(SETTINGS_FORMAT, "The version of this file's format.")
    branch: _Text = _setting(None, "The branch that moves on each keep.", "autoresearch/faster-import")

    regex: _Text = _setting(
        None, "Finds the metric, as its first group, where no METRIC line is printed.", r"took ([\d.]+)s"
    )
    wall_time: bool = _setting(False, "Use the benchmark's own duration, in seconds, as the metric.")
    timeout: _Positive = _setting(600, "Seconds that one run of the benchmark may take.")
    check: _Text = _setting(None, "A command that must succeed before a change is kept.", "pytest -q")
    check_timeout: _Positive = _setting(1800, "Seconds that the check may take.")
    setup: _Text = _setting(None, "A command that prepares each private worktree, once.", "npm ci")
    holdout: _Text = _setting(
        None, "A second benchmark, not shown to the agent, that a keep must not worsen.", "./holdout.sh"
    )
    guardrails: dict[str, _Amount] = _setting(
        {}, "Other metrics, each with the percentage by which it may worsen.", {"memory_mb": 5}
    )
    link: list[str] = _setting([], "Paths that git ignores and the worktrees need, such as data.", ["data"])

    min_effect: _Amount = _setting(0, "The smallest gain, in percent, that is worth keeping.")
    measuring_budget: _Positive = _setting(180, "Seconds of benchmark runs to spend on one verdict.")
    noise_floor: _Amount | None = _setting(None, "Halt if the noise is above this percentage.", 10)
    audit: bool = _setting(True, "When the loop stops, measure the baseline against the best afresh.")

    agent: _Text = _setting(None, "The agent, by name.", "tuner")
    agent_cmd: _Text = _setting(
        None, "Or any shell command as the agent. It gets the prompt on stdin.", "./my-agent.sh"
    )
    model: _Text = _setting(None, "The model that the agent is told to use.", "model-name")
    agent_timeout: _Positive = _setting(1800, "Seconds that the agent may take for one change.")
    agent_silence: _Positive = _setting(600, "Seconds that a named agent may go without a sign of life.")
    agent_shell: bool = _setting(False, "Let a named agent run shell commands, under the command guard.")
    allow_overage: bool = _setting(False, "Go on when a subscription runs out and paid credits take over.")
    mcp_servers: dict[str, str] = _setting(
        {},
        "MCP servers for the agent and for `mcp call`: a command for each name.",
        {"docs": "docs-mcp --stdio"},
    )

    max_runs: _Count | None = _setting(None, "Experiments for each start. Unset: 5, or 3 in Ralph mode.", 50)
    max_minutes: _Positive | None = _setting(
        None, "Minutes for each start. Unset: 30, or 20 in Ralph mode.", 480
    )
    max_discards: _Count | None = _setting(
        None, "Stop after this many discards in a row; 0 never does. Unset: 5.", 5
    )
    plateau: _Count | None = _setting(
        None, "Stop after this many runs without a gain; 0 never does. Unset: 10.", 10
    )
    max_cost: _Amount | None = _setting(None, "Stop once the agent reports this cost, in US dollars.", 20)
    max_changed_lines: _Count | None = _setting(
        None, "Discard a change of more lines than this. Unset: 10 in Ralph mode.", 50
    )

    unbounded: bool = _setting(False, "Run until interrupted, without the default budgets and streak limits.")
    in_place: bool = _setting(False, "Work in the project's own checkout, not in private worktrees.")
    skip_proof: bool = _setting(
        False, "Skip the proof, at the start, that the benchmark runs the files in scope."
    )
    headless: bool = _setting(False, "Print progress instead of opening the dashboard.")
    commit_hooks: bool = _setting(False, "Run the repository's git hooks for each experiment's commit.")
    parallel: Annotated[_Count, Field(ge=1, le=256)] = _setting(1, "How many agents propose at once.", 4)
    measure_in_parallel: bool = _setting(
        False, "Let measurements on one machine overlap: for exact metrics, or a GPU for each."
    )
    ray: _Text = _setting(None, "Measure on this Ray cluster; `local` starts one.", "auto")
    ray_cpus: _Amount = _setting(1, "The CPUs that Ray reserves for each measurement.")
    ray_gpus: _Amount = _setting(0, "The GPUs that Ray reserves for each measurement.")
    ask_before_keep: bool = _setting(False, "Wait for your approval before each keep.")
    before_hook: _Text = _setting(
        None, "A command to run before each experiment, with JSON on stdin.", "./before.sh"
    )
    after_hook: _Text = _setting(
        None, "A command to run after each experiment and at a stop, with JSON on stdin.", "./notify.sh"
    )
    notify: bool = _setting(True, "Ring the terminal's bell on a new best, a stall or a halt.")

    @field_validator("regex")
    @classmethod
    def _compiles(cls, regex: str | None) -> str | None:
        try:
            re.compile(regex or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"it is not a regular expression ({error})") from error
        return regex

    @field_validator("check", "setup", "holdout", "agent_cmd")
    @classmethod
    def _plain_spaces(cls, command: str | None) -> str | None:
        if command and "\u00a0" in command:
            raise ValueError("it holds a no-break space, which a shell takes for a letter, so type it again")
        return command

    @field_validator("link", mode="before")
    @classmethod
    def _one_or_many(cls, link: object) -> object:
        return [link] if isinstance(link, str) else link

    @field_validator("link")
    @classmethod
    def _inside_project(cls, link: list[str]) -> list[str]:
        paths = []
        for path in link:
            parts = [part for part in path.split("/") if part not in ("", ".")]
            if not parts or ".." in parts or path.startswith(("/", "~")):
                raise ValueError("each path should be relative to the project and lie inside it")
            paths.append("/".join(parts))
        return paths

    def overridden(self, **values: object) -> Self:
        """A copy with the values that are not None. Choosing an agent one way drops the other."""
        given = {key: value for key, value in values.items() if value is not None}
        replaced = {_RIVALS[key] for key in given if key in _RIVALS}
        return self._validated(self.model_dump(exclude_unset=True, exclude=replaced) | given, lambda key: "")

    @classmethod
    def _validated(cls, values: Mapping[str, object], place: Callable[[str], str]) -> Self:
        try:
            settings = cls.model_validate(values)
        except ValidationError as error:
            raise _explained(error, place) from error
        if settings.agent and settings.agent_cmd:
            raise UserError(f"{place('agent_cmd')}Both `agent` and `agent_cmd` are set.", "Keep one of them.")
        return settings


def load_settings(files: SessionFiles) -> Settings:
    if not files.settings.exists():
        return Settings()
    return _parse(read_typed_file(files.settings), str(files.settings))


def save_setting(files: SessionFiles, key: str, value: object) -> None:
    """Sets one key, or with None unsets it, and leaves the rest of the file as it is."""
    text = read_typed_file(files.settings) if files.settings.exists() else render_settings(Settings())
    checked = _parse(text, str(files.settings)).overridden(**{key: value})
    if value is not None and key in _RIVALS:
        text = settings_text.with_value(text, _RIVALS[key], None)
    text = settings_text.with_value(text, key, None if value is None else getattr(checked, key))
    files.folder.mkdir(parents=True, exist_ok=True)
    write_atomically(files.settings, text)


def render_settings(settings: Settings) -> str:
    """The whole file: a comment for every key, and the keys that were not set commented out."""
    blocks = [
        "# Commands, agent and budgets. The goal, metric and scope are in autoresearch.md.\n"
        "# To set a key, remove the # before it. Options on the command line take precedence."
    ]
    for key, field in Settings.model_fields.items():
        value = getattr(settings, key)
        if key == "format" or value != field.default:
            line = settings_text.assignment(key, value)
        else:
            line = "# " + settings_text.assignment(key, (field.examples or [value])[0])
        blocks.append(f"# {field.description}\n{line}")
    return "\n\n".join(blocks) + "\n"


def _parse(text: str, name: str) -> Settings:
    def place(key: str) -> str:
        line = settings_text.line_of(text, key)
        return f"{name}, line {line}: " if line else f"{name}: "

    try:
        table = tomllib.loads(settings_text.without_stray_spaces(text))
    except (ValueError, RecursionError) as error:
        raise settings_text.syntax_error(text, name, error) from error
    values: dict[str, Any] = {}
    for typed, value in table.items():
        key = settings_text.plain_key(typed)
        if key in values:
            raise UserError(f"{place(key)}`{key}` is set again further down.", "Keep one of them.")
        values[key] = value
    if isinstance(version := values.get("format"), int) and version > SETTINGS_FORMAT:
        raise UserError(
            f"{place('format')}This is format {version}, and this version reads format {SETTINGS_FORMAT}.",
            "Upgrade autoresearch-tui.",
        )
    for key, value in values.items():
        # In TOML a [header] takes every key after it, which would turn a budget into a guardrail.
        if isinstance(value, dict) and settings_text.has_header(text, key):
            for inner in map(settings_text.plain_key, value):
                if inner in Settings.model_fields:
                    raise UserError(
                        f"{place(inner)}`{inner}` stands under [{one_line(key, 60)}], so it sets nothing.",
                        "Move it above that line: the settings have no sections.",
                    )
    return Settings._validated(values, place)


def _explained(error: ValidationError, place: Callable[[str], str]) -> UserError:
    fault = error.errors()[0]
    key = str(fault["loc"][0]) if fault["loc"] else ""
    if key not in Settings.model_fields:
        return UserError(f"{place(key)}There is no setting `{one_line(key, 60)}`.", _instead_of(key))
    field = Settings.model_fields[key]
    why = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should").split(", unable")[0]
    example = settings_text.assignment(key, (field.examples or [""])[0])
    return UserError(
        f"{place(key)}`{key}` cannot be {one_line(repr(fault['input']), 80)}: {why}.",
        f"{field.description} For example: {example}",
    )


def _instead_of(key: str) -> str:
    if key in ("goal", "metric", "direction", "unit", "scope", "off_limits"):
        return "That belongs in the contract, autoresearch.md."
    if key in ("bench", "benchmark"):
        return "The benchmark's command belongs in autoresearch.sh."
    if nearest := difflib.get_close_matches(key[:100], Settings.model_fields, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"The settings are: {', '.join(Settings.model_fields)}."
