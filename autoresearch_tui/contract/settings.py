"""The session's commands, agent and budgets: checking them, and reading and writing settings.toml."""

import difflib
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from autoresearch_tui.contract import settings_text
from autoresearch_tui.contract.setting_fields import SETTINGS_FORMAT, SettingFields
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, read_typed_file, write_atomically
from autoresearch_tui.text import one_line

_RIVALS = {"agent": "agent_cmd", "agent_cmd": "agent"}


class Settings(SettingFields, BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _blank_as_unset(cls, value: object, info: ValidationInfo) -> object:
        is_text = cls.model_fields[str(info.field_name)].annotation == str | None
        return None if is_text and isinstance(value, str) and not value.strip() else value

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
