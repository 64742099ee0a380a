"""Editing without tools: the model is shown the small files in scope, and answers with their new text."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autoresearch_tui.agents.base import Task
from autoresearch_tui.decoding import MARK
from autoresearch_tui.errors import UserError
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import listed, one_line

LARGEST_FILE = 16_000
ALL_FILES = 48_000
_HOW_TO_ANSWER = """# How to answer

You have no tools. Answer with one JSON object and nothing else. Its keys:
- "files": a list with {"path": ..., "content": ...} for each file that you change; "content" is its whole new text.
- "description": one line that says what you changed.
- "idea": something to try later, or "".
- "lesson": what the runs so far have taught you, or ""."""


class BadAnswer(Exception):
    """Nothing was written."""


@dataclass(frozen=True, slots=True)
class Rewrite:
    folder: Path
    files: dict[str, str]
    left_out: list[str]

    @classmethod
    def of(cls, task: Task) -> "Rewrite":
        files, left_out, room = {}, [], ALL_FILES
        for name in task.files_in_scope():
            text = _small_text(task.folder, name, min(room, LARGEST_FILE))
            if text is None:
                left_out.append(name)
            else:
                files[name] = text
                room -= len(text.encode())
        if not files:
            raise UserError(
                f"The openai agent rewrites text files of up to {LARGEST_FILE:,} bytes, and none is in scope.",
                "Put such a file in scope, or choose an agent that has edit tools.",
            )
        return cls(task.folder, files, left_out)

    def prompt(self, context: str) -> str:
        parts = [context.rstrip(), "# The files that you may change"]
        for name, text in self.files.items():
            fence = "```"
            while fence in text:
                fence += "`"
            parts.append(f"## {name}\n\n{fence}\n{_unix(text).removesuffix(chr(10))}\n{fence}")
        if self.left_out:
            parts.append(
                f"These cannot be shown, so they must stay as they are: {listed(self.left_out, 20)}."
            )
        return "\n\n".join([*parts, _HOW_TO_ANSWER])

    def schema(self) -> dict[str, Any]:
        text = {"type": "string"}
        file = _object(path={**text, "enum": list(self.files)}, content=text)
        files = {"type": "array", "items": file, "minItems": 1, "maxItems": len(self.files)}
        return _object(files=files, description=text, idea=text, lesson=text)

    def apply(self, answer: str) -> str:
        """Writes all the files or none. Returns the rest of the answer in the form of any agent's reply."""
        parsed = _first_object(answer)
        contents = {}
        for file in parsed["files"]:
            if not (
                isinstance(file, dict) and all(isinstance(file.get(key), str) for key in ("path", "content"))
            ):
                raise BadAnswer("a file in its answer lacks a path or content")
            name = file["path"].removeprefix("./")
            if name not in self.files:
                raise BadAnswer(
                    f"it rewrote {one_line(redact(name), 80)}, which is not one of the files that it was shown"
                )
            contents[name] = _with_endings_of(self.files[name], file["content"])
        for name, text in contents.items():
            (self.folder / name).write_bytes(text.encode(errors="replace"))
        labels = {"idea": "IDEA: ", "lesson": "LESSON: ", "description": ""}
        said = {
            label: one_line(redact(parsed[key]))
            for key, label in labels.items()
            if isinstance(parsed.get(key), str)
        }
        return "\n".join(label + text for label, text in said.items() if text)


def _small_text(folder: Path, name: str, most_bytes: int) -> str | None:
    path = folder.resolve() / name
    try:
        # Through a link, a write would land on some other file.
        if path.resolve() != path or not path.is_file() or path.stat().st_size > most_bytes:
            return None
        text = path.read_bytes().decode()
    except (OSError, ValueError, RuntimeError):
        return None
    return None if "\0" in text else text


def _object(**properties: object) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _first_object(answer: str) -> dict[str, Any]:
    """Without a schema, models wrap their JSON in prose or a fence."""
    decoder, start = json.JSONDecoder(strict=False), -1
    answer = answer.partition("</think>")[2] if answer.lstrip().startswith("<think>") else answer
    while (start := answer.find("{", start + 1)) >= 0:
        try:
            parsed = decoder.raw_decode(answer, start)[0]
        except (ValueError, RecursionError):
            continue
        if isinstance(parsed.get("files"), list):
            return dict(parsed)
    raise BadAnswer("its answer holds no JSON object with a list of files")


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
