"""Splits a command's arguments into options and operands, as getopt does."""

from collections.abc import Sequence


class Arguments:
    def __init__(self, words: Sequence[str], valued: str = "", *, options_first: bool = False) -> None:
        """`valued` lists the options that take a value. With `options_first`, an operand ends the options."""
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self.options.append((name, next(rest, "") if name in takes_value and not equals else value))
            elif word.startswith("-") and word != "-":
                for end, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.options.append((f"-{letter}", word[end:] or next(rest, "")))
                        break
                    self.options.append((f"-{letter}", ""))
            else:
                self.operands += [word, *rest] if options_first else [word]

    def values(self, names: str) -> list[str]:
        """Of the options with these names. A long name may be abbreviated, as git and GNU tools allow."""
        wanted = names.split()
        return [
            value
            for option, value in self.options
            if option in wanted or (len(option) > 2 and any(name.startswith(option) for name in wanted))
        ]

    def has(self, names: str) -> bool:
        return bool(self.values(names))
