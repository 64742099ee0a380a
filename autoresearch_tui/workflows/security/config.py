"""security.toml, which is optional."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from autoresearch_tui.contract import settings_text
from autoresearch_tui.contract.globs import glob_fault
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file
from autoresearch_tui.text import one_line


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    scanners: list[str] = []
    exclude: list[str] = []
    ignore: list[str] = []
    """Rules, or ids of findings, that the user accepts."""
    check: str | None = None
    setup: str | None = None
    link: list[str] = []
    python: str = "python3"
    scanner_timeout: float = Field(600, gt=0)
    test_timeout: float = Field(60, gt=0)

    @field_validator("scanners", "exclude", "ignore", "link", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("exclude")
    @classmethod
    def _usable_globs(cls, globs: list[str]) -> list[str]:
        globs = [glob.strip() for glob in globs]
        for glob in globs:
            plain = glob.isprintable() and "`" not in glob and not glob.startswith("!")
            if (
                fault := glob_fault(glob)
                if plain
                else "holds a leading !, a backtick or a control character."
            ):
                raise ValueError(f"`{one_line(glob, 80)}` {fault.removesuffix('.')}")
        return globs


def load_config(path: Path, given: Mapping[str, object]) -> Config:
    """A list given on the command line adds to that in the file. Any other value replaces the file's."""
    text = read_typed_file(path) if path.exists() else ""
    try:
        table = tomllib.loads(settings_text.without_stray_spaces(text))
    except (ValueError, RecursionError) as error:
        raise settings_text.syntax_error(text, str(path), error) from error
    values = {settings_text.plain_key(key): value for key, value in table.items()}
    if len(values) < len(table):
        raise UserError(f"{path} sets a key twice, in two spellings.", "Keep one of them.")
    values = _validated(values, f"{path}: ").model_dump()
    for key, value in given.items():
        if value is not None:
            values[key] = list(dict.fromkeys(values[key] + value)) if isinstance(value, list) else value
    return _validated(values, "")


def _validated(values: Mapping[str, object], place: str) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = one_line(str(fault["loc"][0]), 60)
        if key not in Config.model_fields:
            keys = ", ".join(Config.model_fields)
            raise UserError(f"{place}There is no setting `{key}`.", f"The settings are: {keys}.") from error
        why = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        cure = "Upgrade autoresearch-tui." if key == "format" else "Correct it."
        raise UserError(f"{place}`{key}` cannot be used: {why}.", cure) from error
