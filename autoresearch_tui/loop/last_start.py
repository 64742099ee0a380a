"""Remembers how `start` was told to ready its trees, for the commands that measure later.

It is kept inside .git, so a clone inherits no command from it.
"""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.files import SessionFiles, write_atomically
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop import preflight
from autoresearch_tui.loop.spec import SessionSpec

# Warm trees go on working when a later start leaves these out, but a fresh one still needs them.
_LASTING = ("setup", "link")
_OPTIONS = (*_LASTING, "in_place", "skip_proof", "side_by_side", "sandbox")

_Value = str | list[str] | bool | None


class _Option(BaseModel):
    given: _Value
    in_settings: _Value
    """Once the settings say something else, they are the newer word."""


class _Start(BaseModel):
    branch: str
    options: dict[str, _Option]


def remember_start(spec: SessionSpec) -> None:
    """To be called once its options have proved to work."""
    saved = load_settings(spec.files)
    options = {name: option for name, option in _recall(spec).items() if name in _LASTING}
    for name in _OPTIONS:
        if (given := getattr(spec.settings, name)) != getattr(saved, name):
            options[name] = _Option(given=given, in_settings=getattr(saved, name))
    start = _Start(branch=spec.refs.branch, options=options)
    write_atomically(_store(spec), start.model_dump_json().encode(), 0o600)


def spec_as_started(
    files: SessionFiles, overrides: dict[str, object], mode: Mode = Mode.ASSISTED
) -> SessionSpec:
    """For one job at a time. `overrides` come first, then the options of `start`, then the settings."""
    given = {name: value for name, value in overrides.items() if value is not None} | {"parallel": 1}
    spec = preflight.read_spec(files, given, mode)
    recalled: dict[str, object] = {}
    for name, option in _recall(spec).items():
        value = option.given
        if isinstance(value, list):
            value = [link for link in value if (files.project / link).exists()]
        recalled[name] = "" if value is None else value
    return preflight.read_spec(files, recalled | given, mode) if recalled else spec


def _recall(spec: SessionSpec) -> dict[str, _Option]:
    try:
        start = _Start.model_validate_json(_store(spec).read_bytes())
    except (OSError, ValidationError):
        return {}
    if start.branch != spec.refs.branch:
        return {}
    saved = load_settings(spec.files)
    return {
        name: option
        for name, option in start.options.items()
        if name in _OPTIONS and option.in_settings == getattr(saved, name)
    }


def _store(spec: SessionSpec) -> Path:
    return spec.repository.private_folder / "last-start.json"
