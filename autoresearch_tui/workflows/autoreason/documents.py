"""The user's files: the document, its sources, and where the result goes."""

import json
import re
import statistics
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from autoresearch_tui.decoding import MARK, decode
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file, save_users_file
from autoresearch_tui.workspace.users_tree import copy_into

_MOST_BYTES = 16 << 20
_CODE_SUFFIX = re.compile(
    r"\.(?:py[iwx]?|ipynb|[cm]?[jt]sx?|vue|svelte|[ch](?:pp|xx)?|cc|cu|cs|fs|rs|go|java|kts?|scala|swift|mm?|rb"
    r"|php|p[lm]|lua|r|jl|dart|exs?|erl|hs|ml|clj|zig|nim|(?:ba|z|fi)?sh|ps1|bat|sql|s?css|tf|sol|asm)"
)
_CODE_LINE = re.compile(
    r"(?:def|class|fn|func|function) \w+.*[:{]$|(?:import|package) [\w.\"]+;?$|from [\w.]+ import |#include\b"
    r"|(?:const|let|var) \w+ ?[=:]|return\b|[\w.\[\]]+ [-+*:]?= \S|[\w.]+\(.*\);?$|.*(?:\);|\) ?\{)$"
    r"|(?:if|elif|for|while|with) .*:$"
)
_FENCED_BLOCK = re.compile(r"^ *(```|~~~).*?^ *\1", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class SourceText:
    text: str
    """As the models see it."""
    facts: str
    """As code searches it: for JSON, with its escapes resolved."""


def read_document(path: Path) -> str:
    text = read_typed_file(path, _MOST_BYTES)
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise UserError(f"{path} is not plain text.", "Save it as text or Markdown first.")
    return text


def read_source(path: Path) -> SourceText:
    text = read_document(path)
    if not text.strip():
        raise UserError(f"The source {path} is empty.", "Give --source the text that the document rests on.")
    if path.suffix.lower() not in (".json", ".jsonl"):
        return SourceText(text, text)
    try:
        parts = text.split("\n") if path.suffix.lower() == ".jsonl" else [text]
        values = [json.loads(part, parse_float=str, parse_int=str) for part in parts if part.strip()]
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"The source {path} is not valid JSON: {error}.", "Repair it, or name it .txt to use it as it is."
        ) from error
    return SourceText(text, "\n".join(_strings(values)))


def _strings(values: list[object]) -> list[str]:
    strings = []
    while values:
        match values.pop():
            case dict(table):
                values += [part for pair in table.items() for part in pair][::-1]
            case list(items):
                values += items[::-1]
            case str(text):
                strings.append(text)
    return strings


def looks_like_code(path: Path, text: str) -> bool:
    if _CODE_SUFFIX.fullmatch(path.suffix.lower()) or text.startswith("#!"):
        return True
    lines = [
        line.strip()[:500] for line in _FENCED_BLOCK.sub("", text).splitlines() if re.search(r"\w", line)
    ]
    code = sum(bool(_CODE_LINE.match(line)) for line in lines)
    return code >= 2 and 2 * code > len(lines)


def write_document(path: Path, text: str, store: Path) -> Path | None:
    """A file that exists keeps its links, rights and encoding. Returns where its old bytes are saved."""
    path = path.resolve()
    if not path.is_file():
        path.write_text(text, encoding="utf-8")
        return None
    old = decode(path.read_bytes())
    text = _with_line_ends_of(old.text.removeprefix(MARK), text)
    encoding = old.encoding if old.can_hold(text) else "utf-8"
    saved = copy_into(store, path.parent, [path.name]) / path.name
    save_users_file(path, (MARK * old.text.startswith(MARK) + text).encode(encoding))
    return saved


def _with_line_ends_of(old: str, new: str) -> str:
    """A line that the writer left as it was ends as it did, and any other as most lines do."""
    pieces, lines = re.split(r"(\r\n|\r|\n)", old), new.split("\n")
    old_ends = pieces[1::2]
    ends = [statistics.mode(old_ends or ["\n"])] * (len(lines) - 1)
    if len(set(old_ends)) > 1:
        for at_old, at_new, size in SequenceMatcher(None, pieces[:-1:2], lines[:-1]).get_matching_blocks():
            ends[at_new : at_new + size] = old_ends[at_old : at_old + size]
    return "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))
