"""Edits JSON with comments and trailing commas, leaving every other character where it is."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_SKIPPED = re.compile(rf"(?:[ \t\r\n\ufeff]+|{_COMMENT.pattern})*+", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_DECODER = json.JSONDecoder()


@dataclass
class Node:
    value: Any
    start: int
    end: int
    key: str | None = None
    entry_start: int = 0
    """Where its key starts, or in a list its value."""
    comma: int | None = None
    """Where the comma after it is."""
    children: list["Node"] = field(default_factory=list)

    def at(self, keys: Sequence[str]) -> "Node | None":
        if not keys:
            return self
        # Of two equal keys, the last counts.
        child = next((child for child in reversed(self.children) if child.key == keys[0]), None)
        return child and child.at(keys[1:])


def parse(text: str) -> Node:
    """Raises json.JSONDecodeError."""
    try:
        root = _node(text, _skip(text, 0))
    except RecursionError:
        raise json.JSONDecodeError("Nested too deeply", text, 0) from None
    if (end := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra text", text, end)
    return root


def with_added(text: str, parent: Node, key: str | None, value: object) -> str:
    """Appends a member to an object, or with no key an item to a list, in the style of its neighbours."""
    last = parent.children[-1] if parent.children else None
    entry = "" if key is None else f"{json.dumps(key)}: "
    content_end = len(text[: parent.end - 1].rstrip(" \t\r\n"))
    closing = text[content_end : parent.end - 1]
    if last and "\n" not in text[parent.start : parent.end]:
        entry = " " + entry + json.dumps(value, ensure_ascii=False)
    else:
        newline = "\r\n" if "\r\n" in text else "\n"
        step = next(iter(re.findall(r'^([ \t]+)"', text, re.MULTILINE)), "  ")
        outer = _indent_at(text, parent.start)
        indent = (_indent_at(text, last.entry_start) if last else "") or outer + step
        entry += json.dumps(value, indent=step, ensure_ascii=False)
        entry = f"\n{entry}".replace("\n", newline + indent)
        if content_end == parent.start + 1:
            closing = newline + outer
    head = text[:content_end]
    if last and last.comma is None:
        head = f"{head[: last.end]},{head[last.end :]}"
    elif last:
        entry += ","
    return head + entry + closing + text[parent.end - 1 :]


def without(text: str, parent: Node, child: Node) -> str:
    """The inverse of `with_added`."""
    start = len(text[: child.entry_start].rstrip(" \t\r\n"))
    end = child.end if child.comma is None else child.comma + 1
    earlier = parent.children[: parent.children.index(child)]
    comma = earlier[-1].comma if earlier else None
    comments = _COMMENT.findall(text, comma or parent.start, start)
    if comments and comments[-1].startswith("//") and not re.match(r"[ \t]*\r?\n", text[end:]):
        start = child.entry_start  # Or the rest of the child's line would become part of that comment.
    head = text[:start]
    if child.comma is None and comma is not None:
        head = head[:comma] + head[comma + 1 :]
    return head + text[end:]


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _skip(text: str, position: int) -> int:
    skipped = _SKIPPED.match(text, position)
    assert skipped is not None
    return skipped.end()


def _node(text: str, start: int) -> Node:
    opener = text[start : start + 1]
    if opener not in _CLOSERS:
        value, end = _DECODER.raw_decode(text, start)
        return Node(value, start, end)
    children = list(_children(text, start + 1, _CLOSERS[opener]))
    last = children[-1] if children else None
    end = _skip(text, start + 1 if last is None else last.comma + 1 if last.comma else last.end) + 1
    value = {c.key: c.value for c in children} if opener == "{" else [c.value for c in children]
    return Node(value, start, end, children=children)


def _children(text: str, position: int, closer: str) -> Iterator[Node]:
    while not text.startswith(closer, position := _skip(text, position)):
        entry_start, key = position, None
        if closer == "}":
            if not text.startswith('"', position):
                raise json.JSONDecodeError("Expecting a name in double quotes", text, position)
            key, position = _DECODER.raw_decode(text, position)
            if not text.startswith(":", position := _skip(text, position)):
                raise json.JSONDecodeError("Expecting ':'", text, position)
            position = _skip(text, position + 1)
        child = _node(text, position)
        child.key, child.entry_start = key, entry_start
        if text.startswith(",", position := _skip(text, child.end)):
            child.comma = position
            position += 1
        elif not text.startswith(closer, position):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        yield child
