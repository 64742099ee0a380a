"""Defaults for a caller that does not listen, or cannot cancel."""


def ignore(*_: object) -> None:
    pass


def never() -> bool:
    return False
