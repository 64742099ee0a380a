"""Editing without tools: the model is shown the hot functions and the files in scope, and answers with edits."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.excerpts import fenced, fitting, function_at, pages
from autoresearch_tui.decoding import MARK
from autoresearch_tui.errors import UserError
from autoresearch_tui.text import listed, one_line

LARGEST_FILE = 4 << 20
ALL_CHARS = 48_000
_HOW_TO_ANSWER = """# How to answer

You have no tools. Answer with one JSON object and nothing else. Its keys:
- "edits": a list of {"path": ..., "old": ..., "new": ...}, made in order. "old" is a few whole lines, copied exactly \
from above, that occur only once in that file. "new" takes their place.
- "description": one line that says what you changed.
- "idea": something to try later, or "".
- "lesson": what the runs so far have taught you, or ""."""


class BadAnswer(Exception):
    """Nothing was written."""


class Rewrite:
    def __init__(self, task: Task, room: int = ALL_CHARS) -> None:
        """`room` is how many characters of the files are shown."""
        self._folder = task.folder
        self._room, self._part_chars = room, room // 3
        self.files: dict[str, str] = {}
        """The present text of each file that is shown, whole or in part."""
        self.shown_chars = 0
        self._parts: dict[str, list[str]] = {}
        self._whole: set[str] = set()
        self._sections: list[str] = []
        names = task.files_in_scope()
        self._show_hot_functions(task, names)
        self._show_files(task, names)
        self._left_out = [name for name in names if name not in self.files]
        if not self.files:
            raise UserError(
                f"The openai agent edits UTF-8 text files of up to {LARGEST_FILE >> 20} MB, in lines of under "
                f"{self._part_chars:,} characters, and none is in scope.",
                "Put such a file in scope, or choose an agent that has edit tools.",
            )

    def _show_hot_functions(self, task: Task, names: Sequence[str]) -> None:
        for spot in task.hot_spots:
            if spot.is_function and spot.file in names and (text := _text(self._folder, spot.file)):
                lines, room = _lines(text), min(self._part_chars, self._room // 2 - self.shown_chars)
                about = f": {one_line(spot.function, 80)}, {spot.share:.0%} of the time"
                self._show(
                    spot.file, text, fitting(lines, function_at(lines, spot.function, spot.line), room), about
                )
        if self._sections:
            self._sections.insert(0, "# The hot functions, dearest first")

    def _show_files(self, task: Task, names: Sequence[str]) -> None:
        """What does not fit takes turns, so that a session comes to see all of it."""
        self._sections.append("# The files that you may change")
        hot = list(dict.fromkeys(spot.file for spot in task.hot_spots if spot.file in names))
        others = [name for name in names if name not in hot]
        all_fit = sum(_size(self._folder / name) for name in names) <= self._room - self.shown_chars
        first = 0 if all_fit or not others else task.run % len(others)
        for name in [*hot, *others[first:], *others[:first]]:
            room = self._room - self.shown_chars
            if room < self._room // 12 and _size(self._folder / name) > room:
                continue
            if (text := _text(self._folder, name)) is None:
                continue
            lines, room = _lines(text), room if all_fit else min(room, self._part_chars)
            if len(text) <= room:
                self._whole.add(name)
                self._show(name, text, range(len(lines)))
                continue
            head_chars = self._room // 32
            head = fitting(lines, range(len(lines)), head_chars)  # For its imports.
            self._show(name, text, head)
            if rest := pages(lines, head.stop, room - head_chars):
                # Not in step with the files' turns, or a file would always show the same part.
                self._show(name, text, Random(task.run).choice(rest))

    def _show(self, name: str, text: str, span: range, about: str = "") -> None:
        if not span:
            return
        lines = _lines(text)
        part = "\n".join(lines[span.start : span.stop])
        place = "" if len(span) == len(lines) else f", lines {span.start + 1} to {span.stop} of {len(lines)}"
        self._sections.append(section := f"## {name}{place}{about}\n\n{fenced(part + chr(10))}")
        self._parts.setdefault(name, []).append(part + "\n")
        self.files[name] = text
        self.shown_chars += len(section)

    def prompt(self, context: str) -> str:
        parts = [context.rstrip(), *self._sections]
        if self._left_out:
            parts.append(f"These are not shown, so they must stay as they are: {listed(self._left_out, 20)}.")
        return "\n\n".join([*parts, _HOW_TO_ANSWER])

    def schema(self) -> dict[str, Any]:
        text = {"type": "string"}
        edit = _object(path={**text, "enum": list(self.files)}, old=text, new=text)
        edits = {"type": "array", "items": edit, "minItems": 1}
        return _object(edits=edits, description=text, idea=text, lesson=text)

    def apply(self, answer: str) -> str:
        """Writes all the files or none. Returns the rest of the answer in the form of any agent's reply."""
        parsed = _first_object(answer)
        contents: dict[str, str] = {}
        for edit in parsed["edits"]:
            name = self._path_of(edit)
            contents[name] = self._edited(name, contents.get(name, _unix(self.files[name])), edit)
        for name, text in contents.items():
            (self._folder / name).write_bytes(
                _with_endings_of(self.files[name], text).encode(errors="replace")
            )
        labels = {"idea": "IDEA: ", "lesson": "LESSON: ", "description": ""}
        said = {
            label: one_line(parsed[key]) for key, label in labels.items() if isinstance(parsed.get(key), str)
        }
        return "\n".join(label + text for label, text in said.items() if text)

    def _path_of(self, edit: Any) -> str:
        if not (isinstance(edit, dict) and isinstance(edit.get("path"), str)):
            raise BadAnswer("an edit in its answer lacks a path")
        name: str = edit["path"].removeprefix("./")
        if name not in self.files:
            raise BadAnswer(
                f"it edited {one_line(name, 80)}, which is not one of the files that it was shown"
            )
        return name

    def _edited(self, name: str, text: str, edit: dict[str, Any]) -> str:
        old, new, shown = edit.get("old"), edit.get("new"), one_line(name, 80)
        if old is None and isinstance(edit.get("content"), str):  # Some models send a whole file regardless.
            if name not in self._whole:
                raise BadAnswer(f"it replaced all of {shown}, of which it was shown only a part")
            return _unix(edit["content"])
        if not (isinstance(old, str) and isinstance(new, str)):
            raise BadAnswer(f'an edit of {shown} lacks "old" or "new"')
        old, new = _unix(old), _unix(new)
        if old.endswith("\n") and not text.endswith("\n") and text.endswith(old[:-1]) and old not in text:
            old, new = old[:-1], new.removesuffix("\n")
        if (found := text.count(old)) == 1:
            return text.replace(old, new)
        # The model cannot know of a twin in a part that it was not shown.
        parts = {part for part in self._parts[name] if old in part}
        if found and sum(part.count(old) for part in parts) == 1 and text.count(part := parts.pop()) == 1:
            return text.replace(part, part.replace(old, new))
        where = f"occurs {found} times" if found else "is not"
        raise BadAnswer(f"the text to replace {where} in {shown}: {one_line(old, 120)!r}")


def _size(path: Path) -> int:
    """With room for its heading."""
    with suppress(OSError, ValueError):
        return path.stat().st_size + 100
    return 0


def _text(folder: Path, name: str) -> str | None:
    path = folder.resolve() / name
    try:
        # Through a link, a write would land on some other file.
        if path.resolve() != path or not path.is_file() or path.stat().st_size > LARGEST_FILE:
            return None
        text = path.read_bytes().decode()
    except (OSError, ValueError, RuntimeError):
        return None
    return None if "\0" in text else text


def _lines(text: str) -> list[str]:
    return _unix(text).removesuffix("\n").split("\n")


def _object(**properties: object) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _first_object(answer: str) -> dict[str, Any]:
    """The first after any reasoning, which may hold drafts. Some chat templates write its opening tag themselves."""
    objects = list(_objects(answer))
    tags = (tag.start() for tag in re.finditer("</think>", answer))
    # Inside an object, the tag is text of the project's.
    ends = (at for at in tags if not any(at in span for span, _ in objects))
    begin = next(ends, len(answer) if answer.lstrip().startswith("<think>") else 0)
    for span, parsed in objects:
        if span.start >= begin:
            return parsed
    raise BadAnswer("its answer holds no JSON object with a list of edits")


def _objects(answer: str) -> Iterator[tuple[range, dict[str, Any]]]:
    """Without a schema, models wrap their JSON in prose or a fence."""
    decoder, start = json.JSONDecoder(strict=False), -1
    while (start := answer.find("{", start + 1)) >= 0:
        try:
            parsed, end = decoder.raw_decode(answer, start)
        except (ValueError, RecursionError):
            continue
        if isinstance(edits := parsed.get("edits", parsed.get("files")), list):
            yield range(start, end), {**parsed, "edits": edits}


def _unix(text: str) -> str:
    return text.removeprefix(MARK).replace("\r\n", "\n")


def _with_endings_of(old: str, new: str) -> str:
    """Models drop a final newline, returns and a byte order mark, which would all count as changes."""
    new = _unix(new)
    if new and old.endswith("\n") and not new.endswith("\n"):
        new += "\n"
    if old.count("\r\n") * 2 > old.count("\n"):
        new = new.replace("\n", "\r\n")
    return MARK + new if old.startswith(MARK) else new
