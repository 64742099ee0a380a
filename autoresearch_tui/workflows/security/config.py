"""security.toml, which is optional."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from autoresearch_tui.contract.globs import glob_fault
from autoresearch_tui.contract.settings_file import SettingsFile
from autoresearch_tui.text import one_line


class SecuritySettings(SettingsFile):
    format: Literal[1] = 1
    scanners: list[str] = Field([])
    exclude: list[str] = Field([])
    ignore: list[str] = Field([])
    """Rules, or ids of findings, that the user accepts."""
    check: str | None = None
    setup: str | None = None
    link: list[str] = Field([])
    python: str = "python3"
    scanner_timeout: float = Field(600, gt=0)
    test_timeout: float = Field(60, gt=0)

    @field_validator("exclude")
    @classmethod
    def _usable_globs(cls, globs: list[str]) -> list[str]:
        globs = [glob.strip() for glob in globs]
        for glob in globs:
            plain = glob.isprintable() and "`" not in glob and not glob.startswith("!")
            fault = glob_fault(glob) if plain else "holds a leading !, a backtick or a control character."
            if fault:
                raise ValueError(f"`{one_line(glob, 80)}` {fault.removesuffix('.')}")
        return globs


def load_config(path: Path, given: Mapping[str, object]) -> SecuritySettings:
    """A list given on the command line adds to that in the file. Any other value replaces the file's."""
    values = SecuritySettings.load(path).model_dump()
    for key, value in given.items():
        if value is not None:
            values[key] = list(dict.fromkeys(values[key] + value)) if isinstance(value, list) else value
    return SecuritySettings.validated(values)
