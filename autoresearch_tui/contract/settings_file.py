"""Reads and checks a TOML file of settings, and says where and why one is wrong."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from autoresearch_tui.contract import settings_text
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file
from autoresearch_tui.text import one_line


class SettingsFile(BaseModel):
    """A subclass declares the keys. The default of its `format` is the newest that it reads."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _one_or_many(cls, value: object, info: ValidationInfo) -> object:
        is_list = cls.model_fields[str(info.field_name)].annotation == list[str]
        return [value] if is_list and isinstance(value, str) else value

    @classmethod
    def load(cls, path: Path) -> Self:
        """The defaults, if there is no such file."""
        return cls.parse(read_typed_file(path), str(path)) if path.exists() else cls()

    @classmethod
    def parse(cls, text: str, name: str) -> Self:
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
        newest = cls.model_fields["format"].default
        if isinstance(version := values.get("format"), int) and version > newest:
            raise UserError(
                f"{place('format')}This is format {version}, and this version reads format {newest}.",
                "Upgrade autoresearch-tui.",
            )
        for key, value in values.items():
            # In TOML a [header] takes every key after it, which would turn a budget into a guardrail.
            if isinstance(value, dict) and settings_text.has_header(text, key):
                for inner in map(settings_text.plain_key, value):
                    if inner in cls.model_fields:
                        raise UserError(
                            f"{place(inner)}`{inner}` stands under [{one_line(key, 60)}], so it sets nothing.",
                            "Move it above that line: the settings have no sections.",
                        )
        return cls.validated(values, place)

    @classmethod
    def validated(cls, values: Mapping[str, object], place: Callable[[str], str] = lambda key: "") -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            key = str(fault["loc"][0]) if fault["loc"] else ""
            if key in cls.model_fields:
                why = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
                problem, cure = cls._wrong_value(key, fault["input"], why.split(", unable")[0])
            else:
                problem, cure = f"There is no setting `{one_line(key, 60)}`.", cls._instead_of(key)
            raise UserError(place(key) + problem, cure) from error

    @classmethod
    def _wrong_value(cls, key: str, value: object, why: str) -> tuple[str, str]:
        """The problem and its cure."""
        return f"`{key}` cannot be used: {why}.", "Correct it."

    @classmethod
    def _instead_of(cls, key: str) -> str:
        if nearest := difflib.get_close_matches(key[:100], cls.model_fields, n=1):
            return f"Did you mean `{nearest[0]}`?"
        return f"The settings are: {', '.join(cls.model_fields)}."
