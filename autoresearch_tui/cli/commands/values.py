"""Reading the value of an argument, or saying what is wrong with it."""

import json
import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def whole(least: int, most: int = 10**9) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most:,}")
        return int(text)

    return number


def _number(text: str) -> float:
    try:
        return float(text.removesuffix("%"))
    except ValueError:
        return math.nan


def value(text: str) -> float:
    if not math.isfinite(number := _number(text)):
        raise ArgumentTypeError(f"{text!r} is not a number; give it in the metric's unit, without that unit")
    return number


def amount(text: str) -> float:
    if not 0 <= (number := _number(text)) < 1e12:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 up")
    return number


def positive(text: str) -> float:
    if not (number := amount(text)):
        raise ArgumentTypeError("it must be more than 0")
    return number


def guardrail(text: str) -> tuple[str, float]:
    name, _, limit = text.rpartition(":")
    if not name:
        raise ArgumentTypeError(f"{text!r} is not NAME:PCT, such as peak_mb:5")
    return name, amount(limit)


def json_object(text: str) -> dict[str, Any]:
    example = """as in '{"query": "parser"}'"""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"it is not JSON ({error}); write it {example}") from error
    if not isinstance(value, dict):
        raise ArgumentTypeError(f"it must be a JSON object, {example}")
    return value
