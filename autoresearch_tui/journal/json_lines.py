"""Turns one line into a JSON object, or says why it is not one."""

import json
import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from autoresearch_tui.journal.limits import MAX_NESTING

Record = dict[str, Any]

# pydantic's parser is the faster, but repays the time that its import takes only on a long log.
_LINES_BEFORE_FAST_PARSER = 5000
_STRING = re.compile(r'"(?:[^"\\]|\\.?)*+"?')
_BRACKET = re.compile(r"[][{}]")
_decoder = json.JSONDecoder(strict=False)


class BadLineError(Exception):
    """Says why a line cannot be used."""


class JsonLines:
    def __init__(self) -> None:
        self._count = 0
        self._fast: Callable[[str], Any] | None = None

    def parse(self, text: str) -> Record:
        if self._fast:
            try:
                record = self._fast(text)
            except ValueError:
                pass  # The other parser accepts a little more, and words the message.
            else:
                if type(record) is dict:
                    return record
        self._count += 1
        if self._count == _LINES_BEFORE_FAST_PARSER:
            from pydantic_core import from_json

            self._fast = from_json
        return parse_object(text)


def parse_object(text: str) -> Record:
    if _too_deep(text):
        raise BadLineError(f"Nested deeper than the limit of {MAX_NESTING} levels.")
    if text.lstrip().startswith("["):
        raise BadLineError("This starts a JSON array. A log has one object on each line.")
    try:
        # `decode` scans for whitespace at both ends, which most lines do not have.
        record, end = _decoder.raw_decode(text) if text.startswith("{") else (None, -1)
        if end != len(text):
            record = _decoder.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise BadLineError(f"Not valid JSON: {cause} at column {error.pos + 1}.") from error
    except ValueError as error:
        raise BadLineError("Holds a number with too many digits.") from error
    if not isinstance(record, dict):
        raise BadLineError("Not a JSON object. A log has one object on each line.")
    return record


def object_in(text: str) -> Record | None:
    try:
        return parse_object(text)
    except BadLineError:
        return None


def _too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return False
    steps = (1 if bracket[0] in "[{" else -1 for bracket in _BRACKET.finditer(_STRING.sub("", text)))
    return any(depth > MAX_NESTING for depth in accumulate(steps))
