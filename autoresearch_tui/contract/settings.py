"""The session's commands, agent and budgets: checking them, and reading and writing settings.toml."""

import re
from collections.abc import Callable, Mapping
from typing import Self

from pydantic import ValidationInfo, field_validator

from autoresearch_tui.contract import settings_text
from autoresearch_tui.contract.setting_fields import SettingFields
from autoresearch_tui.contract.settings_file import SettingsFile
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles, read_typed_file, write_atomically
from autoresearch_tui.suspicions import SuspicionKind
from autoresearch_tui.text import one_line

_RIVALS = {"agent": "agent_cmd", "agent_cmd": "agent"}


class Settings(SettingFields, SettingsFile):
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

    @field_validator("check", "answers", "setup", "holdout", "profile", "agent_cmd")
    @classmethod
    def _plain_spaces(cls, command: str | None) -> str | None:
        if command and "\u00a0" in command:
            raise ValueError("it holds a no-break space, which a shell takes for a letter, so type it again")
        return command

    @field_validator("results")
    @classmethod
    def _own_file(cls, results: str | None) -> str | None:
        if results is None:
            return None
        path = cls._inside_project([results])[0]
        if {".git", SESSION_FOLDER} & {*path.split("/")} or not path.isprintable():
            raise ValueError(f"it should be a plain path outside .git and {SESSION_FOLDER}")
        return path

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

    @field_validator("allow")
    @classmethod
    def _known_kinds(cls, allow: list[str]) -> list[str]:
        kinds = {kind.strip().lower().replace("-", "_") for kind in allow}
        if not kinds <= set(SuspicionKind):
            raise ValueError(f"the kinds are {', '.join(SuspicionKind)}")
        return sorted(kinds)

    def overridden(self, **values: object) -> Self:
        """A copy with the values that are not None. Choosing an agent one way drops the other."""
        given = {key: value for key, value in values.items() if value is not None}
        replaced = {_RIVALS[key] for key in given if key in _RIVALS}
        return self.validated(self.model_dump(exclude_unset=True, exclude=replaced) | given)

    @classmethod
    def validated(cls, values: Mapping[str, object], place: Callable[[str], str] = lambda key: "") -> Self:
        settings = super().validated(values, place)
        if settings.agent and settings.agent_cmd:
            raise UserError(f"{place('agent_cmd')}Both `agent` and `agent_cmd` are set.", "Keep one of them.")
        return settings

    @classmethod
    def _wrong_value(cls, key: str, value: object, why: str) -> tuple[str, str]:
        field = cls.model_fields[key]
        example = settings_text.assignment(key, (field.examples or [""])[0])
        problem = f"`{key}` cannot be {one_line(repr(value), 80)}: {why}."
        return problem, f"{field.description} For example: {example}"

    @classmethod
    def _instead_of(cls, key: str) -> str:
        if key in ("goal", "metric", "direction", "unit", "scope", "off_limits"):
            return "That belongs in the contract, autoresearch.md."
        if key in ("bench", "benchmark"):
            return "The benchmark's command belongs in autoresearch.sh."
        return super()._instead_of(key)


def load_settings(files: SessionFiles) -> Settings:
    return Settings.load(files.settings)


def save_setting(files: SessionFiles, key: str, value: object) -> None:
    """Sets one key, or with None unsets it, and leaves the rest of the file as it is."""
    text = read_typed_file(files.settings) if files.settings.exists() else render_settings(Settings())
    checked = Settings.parse(text, str(files.settings)).overridden(**{key: value})
    if value is not None and key in _RIVALS:
        text = settings_text.with_value(text, _RIVALS[key], None)
    text = settings_text.with_value(text, key, None if value is None else getattr(checked, key))
    files.folder.mkdir(parents=True, exist_ok=True)
    write_atomically(files.settings, text.encode(errors="replace"))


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
