"""Reads the V8 profiles that hooks/node.cjs has saved."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from autoresearch_tui.measuring.profile.stacks import Frame, Locate, Process, Stack

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_DEPTH = 200


def read(scratch: Path, locate: Locate) -> Iterator[Process]:
    for recording in scratch.glob("*.cpuprofile"):
        try:
            yield _process(json.loads(recording.read_bytes()), locate)
        except ValueError:  # It was killed while saving.
            continue


def _process(profile: dict[str, Any], locate: Locate) -> Process:
    frames = {node["id"]: _frame(node["callFrame"], locate) for node in profile["nodes"]}
    parents = {child: node["id"] for node in profile["nodes"] for child in node.get("children", ())}
    microseconds: Counter[int] = Counter()
    # The first delta is the profiler's own start.
    for node, delta in zip(profile["samples"][1:], profile["timeDeltas"][1:], strict=False):
        microseconds[node] += max(delta, 0)

    def stack(node: int) -> Stack:
        found: list[Frame] = []
        while node in parents and len(found) < _DEPTH:
            found.append(frames[node])
            node = parents[node]
        return tuple(found)

    stacks = ((stack(node), spent / 1e6) for node, spent in microseconds.items())
    return [(each, seconds) for each, seconds in stacks if each and not _is_waiting(each)]


def _is_waiting(stack: Stack) -> bool:
    return not stack[0].file and stack[0].function in ("(idle)", "spawn", "spawnSync")


def _frame(call: dict[str, Any], locate: Locate) -> Frame:
    url, name = call["url"], call["functionName"] or "(anonymous)"
    path = unquote(urlsplit(url).path) if url.startswith("file:") else url
    file = locate(path) if path.startswith("/") else ""
    return Frame(name, file, max(call["lineNumber"], 0) + 1) if file else Frame(name)
