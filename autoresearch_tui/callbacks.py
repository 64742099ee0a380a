"""Defaults for a caller that does not listen, or cannot cancel."""

from collections.abc import Callable

Say = Callable[[str], object]


def ignore(*_: object) -> None:
    pass


def never() -> bool:
    return False
