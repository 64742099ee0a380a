"""The TOML side of the settings: writing a key, finding its line, and explaining a syntax error."""

import re
import tomllib
from typing import Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line

_ASSIGNED_KEY = re.compile(r"""\s*\[*\s*["']?([^=\]"'.#]+?)["']?\s*[=\].]""")
_SPACE = "[ \t\u00a0\u202f\u200b\ufeff]*"
_KEY_AND_SPACES = re.compile(rf"^{_SPACE}(?:([\w-]+){_SPACE}={_SPACE}|(?=#)|$)", re.MULTILINE)


def plain_key(key: str) -> str:
    """`Max-Runs` is `max_runs`: people copy the spelling of the command line's options."""
    return key.strip().lower().replace("-", "_")


def without_stray_spaces(text: str) -> str:
    """Mends the no-break spaces that come with text copied from a page. Valid TOML is left alone."""
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return _KEY_AND_SPACES.sub(lambda match: f"{match[1]} = " if match[1] else "", text)
    return text


def line_of(text: str, key: str) -> int | None:
    for number, line in enumerate(text.split("\n"), 1):
        if (match := _ASSIGNED_KEY.match(line[:200])) and plain_key(match[1]) == key:
            return number
    return None


def has_header(text: str, key: str) -> bool:
    number = line_of(text, key)
    return number is not None and text.split("\n")[number - 1].lstrip().startswith("[")


def assignment(key: str, value: object) -> str:
    return f"{key} = {_item(value).as_string()}"


def with_value(text: str, key: str, value: object) -> str:
    """The text with the key set, in place of its commented-out line if it has one. None unsets it."""
    import tomlkit  # Slow to import, and reading does not need it.

    text = without_stray_spaces(text)
    document = tomlkit.parse(text)
    typed = next((name for name in document if plain_key(name) == key), None)
    if value is None:
        if typed is not None:
            del document[typed]
        return document.as_string()
    if typed is None:
        expected = tomllib.loads(text) | {key: value}
        for line in re.finditer(rf"^# *{re.escape(key)} *=.*$", text, re.MULTILINE):
            edited = text[: line.start()] + assignment(key, value) + text[line.end() :]
            if _reads_as(edited, expected):  # Not so if the line lies under a header or in a string.
                return edited
    document[typed or key] = _item(value)
    return document.as_string()


def syntax_error(text: str, name: str, error: Exception) -> UserError:
    if isinstance(error, RecursionError):
        return UserError(f"{name} is nested too deeply.", "Write one `key = value` on each line.")
    cause, _, position = str(error).partition(" (at ")
    lines = text.rstrip().split("\n")
    found = re.match(r"line (\d+)", position)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    line = lines[number - 1]
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        cure = "Resolve the merge conflict."
    elif line.startswith("```"):
        cure = "Remove the Markdown fence around the settings."
    elif "overwrite" in cause or "twice" in cause:
        cure = "The key is set twice: keep one."
    elif re.search("[“”„‘’]", line):
        cure = "Use straight quotes."
    elif "\\" in line:
        cure = "Put text that holds backslashes in 'single quotes'."
    elif re.search(r"=\s*\d+,\d", line):
        cure = "Write numbers without commas, and decimals with a point."
    else:
        cure = 'Write key = "text", key = 12 or key = true, and start comments with #.'
    return UserError(f"{name}, line {number}: Cannot read `{one_line(line, 80)}` ({one_line(cause)}).", cure)


def _reads_as(text: str, expected: dict[str, Any]) -> bool:
    try:
        return tomllib.loads(text) == expected
    except tomllib.TOMLDecodeError:
        return False


def _item(value: Any) -> Any:
    import tomlkit

    if isinstance(value, dict):  # Inline, since a [header] would take the keys that follow it.
        table = tomlkit.inline_table()
        table.update({name: _item(inner) for name, inner in value.items()})
        return table
    if isinstance(value, list):
        return tomlkit.item([_item(inner) for inner in value])
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return tomlkit.item(int(value))
    return tomlkit.item(value)


def _string(text: str) -> Any:
    import json

    import tomlkit

    if text.isprintable() and "'" not in text and ("\\" in text or '"' in text):
        return tomlkit.string(text, literal=True)
    # tomlkit writes the escapes of TOML 1.1, which tomllib refuses; those of JSON are valid in both.
    return tomlkit.value(json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f"))
