"""Calls and their answers as plain data, the same for every language: showing and comparing them.

A value is JSON, or `{"$": kind, "v": contents}` for what JSON lacks. A mapping's contents are pairs.
A step is `{"id", "how", "on", "name", "args"}`. It is made on a `module`, or on a `ref` to an earlier step's
result. `how` is `call`, `new` or `get`; or `let`, which names a value, or `alter`, which changes one in place.
A step that `raised` an error when it was recorded says so: its caller may count on that error.
An answer has a `result`, or an `error` (its classes) with `message` and `meant`, or `skipped`. It has `args` too
if the call changed them.
"""

import json
import math
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from autoresearch_tui.redaction import redact

Value = Any
Step = dict[str, Any]
Input = list[Step]
"""One call, or a sequence of them."""
Answer = dict[str, Any]

MAPPINGS = ("dict", "Map", "keywords", "fields")
_SEQUENCES = ("list", "tuple", "deque", "iterator", "ndarray", "typed")
_SETS = ("set", "frozenset", "Set")
_LAST_DIGITS, _ROUNDING = 1e-9, 1e-4
_SHOWN = 300


class Mismatch(NamedTuple):
    step: int
    place: tuple[str, ...]
    """The call's name, and the way into its answer. All the items of a list are one place."""
    doubt: str
    """Why it may be no difference, if so."""


def kind_of(value: Value) -> str:
    return str(value["$"]) if isinstance(value, dict) else type(value).__name__


def contents(value: Value) -> Value:
    return value.get("v") if isinstance(value, dict) else value


def parts(value: Value) -> Iterator[Value]:
    """It, and every value inside it."""
    stack = [value]
    while stack:
        yield (each := stack.pop())
        if isinstance(inside := contents(each), list):
            stack += inside


def ref(step: Step) -> Value:
    return {"$": "ref", "v": step["id"]}


def refs(step: Step) -> set[int]:
    return {each["v"] for each in parts([step["on"], step["args"]]) if kind_of(each) == "ref"}


def is_whole(steps: Input) -> bool:
    """Whether it ends in a call, and every step has the results that it needs."""
    known: set[int] = set()
    for step in steps:
        if not refs(step) <= known:
            return False
        known.add(step["id"])
    return bool(steps and steps[-1]["on"])


def size(value: Value) -> int:
    return len(json.dumps(value))


def comparable(steps: Input, old: list[Answer], new: list[Answer]) -> Iterator[int]:
    """The steps that both sides answered. After an accident or a missing step, an object's state is anyone's guess."""
    for index, (step, was, now) in enumerate(zip(steps, old, new, strict=False)):
        if step["how"] == "alter" and index and old[index - 1 : index] != old[index + 1 : index + 2]:
            if steps[index - 1]["id"] == step["args"][0]["v"]:
                return  # The old code shares this result too.
        elif not step["on"]:
            continue
        elif "skipped" in was or "skipped" in now or not (was.get("meant", True) or step.get("raised")):
            return
        else:
            yield index


def is_opaque(answer: Answer) -> bool:
    return kind_of(answer.get("result")) == "opaque"


def mismatches(steps: Input, old: list[Answer], new: list[Answer]) -> Iterator[Mismatch]:
    if old == new:
        return
    numbers = [each for step in steps for each in parts(step["args"]) if type(each) in (int, float)]
    scale = min(max(map(abs, numbers), default=0), 1e12)
    for index in comparable(steps, old, new):
        for place, doubt in _of_answers(old[index], new[index], scale):
            yield Mismatch(index, (steps[index]["name"], *place), doubt)


_Found = Iterator[tuple[tuple[str, ...], str]]
"""Places, each with its doubt, if any."""


def _of_answers(old: Answer, new: Answer, scale: float) -> _Found:
    if ("error" in old) != ("error" in new):
        yield ("error",), ""
    elif "error" not in old:
        yield from _of_values(old["result"], new["result"], ("result",), scale)
        yield from _of_values(old.get("args"), new.get("args"), ("args",), scale)
    elif old["error"][0] not in new["error"]:
        yield ("error",), "" if old["meant"] else "the old error may be an accident"
    elif old["meant"] and old["message"] != new["message"]:
        yield ("message",), "only an error's wording differs"


def _of_values(old: Value, new: Value, place: tuple[str, ...], scale: float) -> _Found:
    kinds, was, now = {kind_of(old), kind_of(new)}, contents(old), contents(new)
    if old == new or "opaque" in kinds:
        return
    if kinds <= {"int", "float"} and kinds != {"int"}:
        was, now = (float(each) if size(each) < 300 else math.inf for each in (was, now))
        # What cancels out in a sum leaves an error of the size of the terms' last digits.
        if not math.isclose(was, now, rel_tol=_LAST_DIGITS, abs_tol=1e-12 * max(scale, 1e-3)):
            is_near = math.isclose(was, now, rel_tol=_ROUNDING, abs_tol=1e-7 * scale)
            yield place, "it may be rounding" if is_near else ""
    elif kinds <= {*_SETS}:
        if sorted(map(json.dumps, was)) != sorted(map(json.dumps, now)):
            yield place, ""
    elif kinds <= {*_SEQUENCES} and isinstance(was, list) and isinstance(now, list):
        if len(was) != len(now):
            yield (*place, "*"), ""
        elif len(kinds) > 1:
            yield (*place, "type"), "only the type differs"
        for items in zip(was, now, strict=False):
            yield from _of_values(*items, (*place, "*"), scale)
    elif kinds <= {*MAPPINGS}:
        was, now = ({json.dumps(key): item for key, item in pairs} for pairs in (was, now))
        if "fields" not in kinds and list(was) != list(now):
            is_order = was.keys() == now.keys()
            yield (
                ((*place, "order"), "only the order of keys differs") if is_order else ((*place, "keys"), "")
            )
        for key in (key for key in was if key in now):
            yield from _of_values(was[key], now[key], (*place, key), scale)
    else:
        yield place, "only the type differs" if was == now else ""


def show_input(steps: Input, language: str) -> str:
    """As code, a step to a line."""
    used = sorted({number for step in steps for number in refs(step)})
    names = {number: f"x{count}" for count, number in enumerate(used, 1)}
    lines = []
    for step in steps:
        args = _cut(", ".join(_show(each, language, names) for each in step["args"]))
        if step["on"]:
            target = ".".join(filter(None, [_show(step["on"], language, names), step["name"]]))
            new = "new " * (step["how"] == "new" and language == "node")
            line = target if step["how"] == "get" else f"{new}{target}({args})"
        else:
            line = args if step["how"] == "let" else f"(the caller changes {args} in place)"
        lines.append(f"{names[step['id']]} = {line}" if step["id"] in names else line)
    if len(lines) > 16:
        lines[8:-7] = [f"({len(lines) - 15} more calls)"]
    return "\n".join(lines)


def show_answers(old: Answer, new: Answer, language: str) -> tuple[str, str]:
    """Long ones from just before where they part."""
    texts = []
    for answer in (old, new):
        if "error" in answer:
            texts.append(f"{answer['error'][0]}: {answer['message']}".removesuffix(": "))
        else:
            after = _show(answer.get("args", []), language, {})[1:-1]
            left = f", leaving the arguments as ({after})" if after else ""
            texts.append(_show(answer["result"], language, {}) + left)
    texts = [redact(text) for text in texts]  # Before they are cut, or part of a key would get through.
    same = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
    start = same - 60 if same > _SHOWN - 60 else 0
    was, now = (_cut("…" * bool(start) + text[start:]) for text in texts)
    return was, now


def _cut(text: str) -> str:
    text = redact(text)
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}… ({len(text):,} characters)"


def _show(value: Value, language: str, names: dict[int, str]) -> str:
    def show(item: Value) -> str:
        return _show(item, language, names)

    kind, inside = kind_of(value), contents(value)
    if inside is value and kind != "list":
        return repr(value) if language == "python" or kind == "str" else json.dumps(value)
    if kind == "keywords":
        return ", ".join(f"{key}={show(item)}" for key, item in inside)
    if kind in MAPPINGS:
        return "Map" * (kind == "Map") + "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in inside) + "}"
    if isinstance(inside, list):
        items = ", ".join(map(show, inside))
        forms = {"list": f"[{items}]", "tuple": f"({items}{',' * (len(inside) == 1)})"}
        return f"{value['name']}({items})" if kind == "new" else forms.get(kind, f"{kind}([{items}])")
    if kind == "module":
        return str(value["name"]) if language == "python" else PurePosixPath(inside).stem
    if kind in ("bytes", "bytearray"):
        return repr(inside.encode("latin-1", "replace"))
    if kind == "ref":
        return names.get(inside, "?")
    words = {"undefined": "undefined", "opaque": "<an object>", "Date": f"new Date({inside})"}
    return str(value.get("shown") or value.get("name") or words.get(kind, inside))
