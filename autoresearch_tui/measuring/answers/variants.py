"""Makes new inputs from recorded ones, and smaller ones from one that differs. A value keeps its type."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from autoresearch_tui.measuring.answers.calls import (
    MAPPINGS,
    Input,
    Step,
    Value,
    contents,
    is_whole,
    kind_of,
    parts,
    ref,
    refs,
)

# Where fast paths tend to go wrong: beyond ASCII, in case folding, white space, escapes and reserved keys.
_AWKWARD = [
    *"éßİ日😀٣²\u00a0\u2028\u0301\n\r\t\0\x1f\x7f \\\"'.,-_0Aa",
    "\r\n",
    "\\n",
    "  ",
    "10",
    "constructor",
]
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_LITERAL = re.compile(r"""(["'`])((?:\\.|(?!\1).){1,40})\1""")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|[nrtf\\'\"])")
_FIXED = ("ref", "module", "name", "pickle", "source", "undefined", "bigint", "NoneType")
_LONGEST = 20_000


def _unescaped(text: str) -> str:
    with suppress(UnicodeError):
        return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text)
    return text


def _with(value: Value, inside: Value) -> Value:
    return {**value, "v": inside} if isinstance(value, dict) else inside


def _is_fixed(value: Value) -> bool:
    return kind_of(value) in _FIXED or (isinstance(value, dict) and kind_of(value) == "float")


def can_vary(steps: Input) -> bool:
    return not all(_is_fixed(each) for step in steps for each in step["args"])


def _renumbered(steps: Input, offset: int) -> Input:
    def move(value: Value) -> Value:
        if kind_of(value) == "ref":
            return _with(value, value["v"] + offset)
        return _with(value, list(map(move, inside))) if isinstance(inside := contents(value), list) else value

    return [{**s, "id": s["id"] + offset, "on": move(s["on"]), "args": move(s["args"])} for s in steps]


def joined(inputs: Sequence[Input]) -> Input:
    steps: Input = []
    for each in inputs:
        steps += _renumbered(each, max((step["id"] for step in steps), default=-1) + 1)
    return steps


class Variants:
    def __init__(self, recorded: Sequence[Input], diff: str, seed: str) -> None:
        self._random = random.Random(seed)
        self._may_grow = True
        """Once in each variant, or sizes would multiply."""
        literals = [_unescaped(text) for _, text in _LITERAL.findall(diff)]
        literals += map(_unescaped, _ESCAPE.findall(diff))
        words = re.findall(r"[^\W\d]\w+|[^\w\s]", diff)
        self._words = [sorted(set(each)) for each in (literals, words, _AWKWARD, _AWKWARD) if each]
        found = re.findall(r"(?<![\w.])(0x[0-9a-fA-F]{1,12}|[1-9][\d_]{0,12})(?<!_)", diff)
        numbers = {int(text.replace("_", ""), 0) for text in found}
        self._numbers = sorted({number + step for number in numbers for step in (-1, 0, 1)}) or [2]
        self._lengths = [
            *(n for n in self._numbers if 8 < n < _LONGEST),
            12,
            40,
            130,
            300,
            1100,
            2500,
            12_000,
        ]
        values = [each for steps in recorded for step in steps for each in islice(parts(step["args"]), 200)]
        self._texts = sorted({each[:2000] for each in values if isinstance(each, str) and each}) or ["a"]
        self._shapes = Counter(self._keys(each) for each in values if kind_of(each) == "dict")
        self._fewest: dict[str, int] = {}
        """How many arguments each function needs. A mapping after those holds options."""
        for name, count in ((step["name"], len(step["args"])) for steps in recorded for step in steps):
            self._fewest[name] = min(count, self._fewest.get(name, count))

    @staticmethod
    def _keys(mapping: Value) -> str:
        return repr([key for key, _ in contents(mapping)])

    def of(self, steps: Input) -> Input:
        self._may_grow = True
        roll, steps = self._random.random(), [{**step, "raised": False} for step in steps]
        if roll < 0.03:
            return self._repeated(steps)
        if roll < 0.08:
            return self._altered(self._varied(steps) if roll < 0.06 else steps)
        if roll < 0.3 and len(steps) > 1:
            steps = self._reordered(steps)
        for _ in range(self._random.choice([1, 1, 1, 2, 2, 3, 5])):
            steps = self._varied(steps)
        return steps

    def _varied(self, steps: Input) -> Input:
        if not (open_ := [at for at, step in enumerate(steps) if can_vary([step])]):
            return steps
        at = self._random.choice(open_)
        return [*steps[:at], self._varied_step(steps[at]), *steps[at + 1 :]]

    def _varied_step(self, step: Step) -> Step:
        args = step["args"]
        is_optional = len(args) > self._fewest.get(step["name"], len(args))
        if is_optional and kind_of(args[-1]) in ("dict", "keywords") and self._random.random() < 0.25:
            fewer = [pair for pair in contents(args[-1]) if self._random.random() < 0.5]
            return {**step, "args": [*args[:-1], _with(args[-1], fewer)]}
        return {**step, "args": self._one_of(args)}

    def _repeated(self, steps: Input) -> Input:
        """Many calls, some of them alike, to fill a cache or a buffer and then use it."""
        count = self._random.choice([12, 12, 25, *(n + 2 for n in self._numbers if 10 < n < 140)])
        calls = [step for step in steps if refs(step)] or steps
        small = [step for step in calls if len(repr(step["args"])) < 2000]
        pool = [self._varied_step(self._random.choice(small or calls)) for _ in range(count if small else 1)]
        more = pool + self._random.choices(pool + small, k=count // 2 if small else 0)
        last = max(step["id"] for step in steps)
        return [*steps, *({**step, "id": last + n} for n, step in enumerate([*more, steps[-1]], 1))]

    def _altered(self, steps: Input) -> Input:
        """The same call twice, while the caller changes its result, or an argument, in between."""
        at = self._random.randrange(len(steps))
        step, last = steps[at], max(each["id"] for each in steps)
        blank = {"on": None, "name": ""}
        if step["how"] == "new":  # Whether an object copies what it is given is its own affair.
            return steps
        takes_list = step["args"] and isinstance(contents(step["args"][0]), list)
        if takes_list and not refs(step) and self._random.random() < 0.4:
            let = {**blank, "id": last + 3, "how": "let", "args": step["args"][:1]}
            step = {**step, "args": [ref(let), *step["args"][1:]]}
            before, altered = [let, step], let
        else:
            before, altered = [step], step
        alter = {**blank, "id": last + 1, "how": "alter", "args": [ref(altered)]}
        return [*steps[:at], *before, alter, {**step, "id": last + 2}]

    def _reordered(self, steps: Input) -> Input:
        new = list(steps)
        for _ in range(self._random.randint(1, 4)):
            step = self._random.choice(new[1:] or new)
            if self._random.random() < 0.5:
                new.remove(step)
            else:
                step = {**step, "id": max(each["id"] for each in new) + 1}
            new.insert(self._random.randint(1, len(new) or 1), step)
        return new if is_whole(new) else steps

    def _one_of(self, items: list[Value], *, keeps_length: bool = False) -> list[Value]:
        places = self._random.sample(range(len(items)), min(len(items), 8))
        if (at := next((at for at in places if not _is_fixed(items[at])), None)) is None:
            return items
        return [*items[:at], self._value(items[at], keeps_length=keeps_length), *items[at + 1 :]]

    def _value(self, value: Value, *, keeps_length: bool = False) -> Value:
        kind, inside, pick = kind_of(value), contents(value), self._random.choice
        if _is_fixed(value):
            return value
        if isinstance(inside, bool):
            return not inside
        if isinstance(inside, int):
            near = [inside + 1, inside - 1, inside * 2, inside // 2, inside * 10, -inside]
            any_ = self._random.randint(0, min(2 * abs(inside), 10**9) + 20)
            return _with(
                value, pick([pick(near), pick([0, 1, 2, -1, 9, 10, 100]), pick(self._numbers), any_])
            )
        if isinstance(inside, float):
            any_float = round(self._random.uniform(-2, 2) * (abs(inside) + 1), 3)
            return pick(
                [0.0, 0.5, 2.5, -inside, inside / 3, float(pick(self._numbers)), any_float, any_float]
            )
        if isinstance(inside, str):
            return _with(value, self._text(inside))
        if not isinstance(inside, list):
            return value
        if kind in MAPPINGS:
            return _with(value, self._pairs(value))
        if keeps_length or kind == "new" or (kind == "tuple" and len(inside) < 5):
            return _with(value, self._one_of(inside))
        return _with(value, self._items(inside))

    def _pairs(self, mapping: Value) -> list[Value]:
        """A record keeps its keys. It is told by its mixed values, or by others with the same keys."""
        if not (pairs := list(contents(mapping))):
            return pairs
        is_record = len({kind_of(item) for _, item in pairs}) > 1 or self._shapes[self._keys(mapping)] > 2
        key, item = pairs[at := self._random.randrange(len(pairs))]
        if is_record or kind_of(mapping) == "keywords" or self._random.random() < 0.5:
            pairs[at] = [key, self._value(item)]
        elif self._random.random() < 0.5:
            pairs.insert(self._random.randint(0, len(pairs)), [self._value(key), item])
        else:
            pairs = self._random.sample(pairs, self._random.randint(0, min(len(pairs), 30)))
        return pairs

    def _span(self, length: int, most: int) -> slice:
        start = self._random.randint(0, max(length - 1, 0))
        return slice(start, start + self._random.randint(1, most))

    def _items(self, items: list[Value]) -> list[Value]:
        if not items:
            return items
        rows = [contents(item) for item in items[:20]]
        is_table = len(rows) > 1 and all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows)
        roll = self._random.random()
        if len(items) > 50 and roll < 0.9:  # Most of what can go wrong does so on a short piece, and sooner.
            items, roll = items[self._span(len(items), 12)], self._random.random()
        span = self._span(len(items), 3)
        if roll < 0.04 and self._may_grow:
            return self._many(items, is_table=is_table)
        if roll < 0.5:
            return self._one_of(items, keeps_length=is_table)
        if roll < 0.75:
            more = items[span] if roll < 0.6 else self._one_of(items[span], keeps_length=is_table)
            at = self._random.randint(0, len(items))
            return items[:at] + more + items[at:]
        if roll < 0.85:
            return self._random.sample(items, len(items))
        return self._random.choice([items[: span.start] + items[span.stop :], items[span], []])

    def _many(self, items: list[Value], *, is_table: bool) -> list[Value]:
        """A long list: of all different items, of many alike, or of one kind but for a single item."""
        pick = self._random.choice
        self._may_grow = False
        pool = [self._value(pick(items), keeps_length=is_table) for _ in range(40)]
        pool = pick([pool, pool, [pick(items)]])
        length = min(pick(self._lengths), 200_000 * len(pool) // len(repr(pool)))
        many = self._random.choices(pool, k=length)
        if len(pool) > 1 and self._random.random() < 0.6:
            numbers = self._random.sample(range(10 * length), length)
            many = [
                item + (str(n) if isinstance(item, str) else n) if type(item) in (int, float, str) else item
                for item, n in zip(many, numbers, strict=True)
            ]
        return self._one_of(many, keeps_length=is_table)

    def _text(self, text: str) -> str:
        pick, roll = self._random.choice, self._random.random()
        if len(text) > 400 and roll < 0.9:
            lines = text.splitlines(keepends=True)
            text = "".join(lines[self._span(len(lines), 10)])
            text, roll = text[self._span(len(text), 200)] if len(text) > 800 else text, self._random.random()
        if roll < 0.005 and self._may_grow:
            length, self._may_grow = pick(self._lengths), False
            text, roll = (text * (length // (len(text) or 1) + 1))[:_LONGEST], self._random.random()
        if self._random.random() < 0.1 and (numbers := list(_NUMBER.finditer(text))):
            found, any_ = pick(numbers), self._random.uniform(-20, 40)
            number = pick([pick(self._numbers), int(any_), round(any_, 2)])
            return f"{text[: found.start()]}{number}{text[found.end() :]}"
        by_lines = "\n" in text and self._random.random() < 0.3
        split = (lambda each: each.splitlines(keepends=True)) if by_lines else _TOKEN.findall
        pieces = list(text) if self._random.random() < 0.2 and not by_lines else split(text)
        span, word = self._span(len(pieces), 3), pick(pick(self._words))
        at = pick([0, len(pieces), *[span.start] * 5])
        if roll < 0.3:
            pieces.insert(at, word)
        elif roll < 0.5:
            pieces[span.start : span.start + 1] = [word]
        elif roll < 0.65:
            other = split(pick(self._texts))
            pieces[at:at] = other[self._span(len(other), 6)]
        elif roll < 0.77:
            pieces[at:at] = pieces[span]
        elif roll < 0.88:
            del pieces[span]
        elif roll < 0.92:
            pieces[span] = [each.swapcase() for each in pieces[span]]
        else:
            return pick(
                [text[: self._random.randint(0, len(text))], text + pick(["", "\n"]) + text, word, ""]
            )
        return "".join(pieces)


def smaller(steps: Input) -> Iterator[Input]:
    """Inputs that lack something of this one, those that lack most first."""
    yield from filter(is_whole, _shorter(steps))
    for at, step in enumerate(steps):
        for args in _one_smaller(step["args"]) if step["how"] != "alter" else ():
            yield [*steps[:at], {**step, "args": args, "raised": False}, *steps[at + 1 :]]


def _shorter(items: Value) -> Iterator[Value]:
    length = len(items)
    while length:
        for start in islice(range(0, len(items), length), 24):
            yield items[:start] + items[start + length :]
        length //= 2


def _one_smaller(items: list[Value]) -> Iterator[list[Value]]:
    for at, item in enumerate(items[:12]):
        for less in _smaller_values(item):
            yield [*items[:at], less, *items[at + 1 :]]


def _smaller_values(value: Value) -> Iterator[Value]:
    kind, inside = kind_of(value), contents(value)
    if _is_fixed(value):
        return
    if kind == "int" and value > 1:
        yield from sorted({1, value // 2, value * 3 // 4, value - 1})
    elif kind in MAPPINGS:
        for at, (key, item) in enumerate(inside[:12]):
            for less in _smaller_values(item):
                yield _with(value, [*inside[:at], [key, less], *inside[at + 1 :]])
        if len(inside) > 8:
            yield from (_with(value, less) for less in _shorter(inside))
    elif isinstance(inside, str | list):
        if kind != "new" and not (kind == "tuple" and len(inside) < 5):
            yield from (_with(value, less) for less in _shorter(inside))
        if isinstance(inside, list):
            yield from (_with(value, less) for less in _one_smaller(inside))
