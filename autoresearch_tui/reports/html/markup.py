"""Builds elements so that text is escaped unless it is known to be markup."""

from html import escape

from autoresearch_tui.text import printable


class Markup(str):
    __slots__ = ()


def element(name: str, *children: str, **attributes: object) -> Markup:
    """In an attribute's name, `_` stands for `-`, and a last one is dropped."""
    given = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(str(value)))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{given}>{joined(*children)}</{name}>")


def joined(*children: str) -> Markup:
    return Markup("".join(c if isinstance(c, Markup) else escape(printable(c)) for c in children))
