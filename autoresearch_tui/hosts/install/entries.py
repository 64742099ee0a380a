"""Puts our entries into a host's settings, JSON or TOML, and takes them out, keeping all else."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit

from autoresearch_tui import jsonc
from autoresearch_tui.decoding import MARK

_OUR_MODULE = "autoresearch_tui"


class UnusableSettings(Exception):
    """What is wrong with a settings file, as the rest of a sentence that starts with its name."""


@dataclass(frozen=True)
class SettingsEntry:
    keys: tuple[str, ...]
    value: Any
    in_list: bool = False
    """The keys lead to a list, of which the value is one item."""

    def owns(self, found: object) -> bool:
        """Also recognises what another version, or another Python, installed."""
        if isinstance(found, dict) and isinstance(hooks := found.get("hooks"), list):
            return bool(hooks) and all(_OUR_MODULE in str(hook) for hook in hooks)
        if isinstance(self.value, str):  # pi turns a package's path into an object to filter it.
            return self.value == (found.get("source") if isinstance(found, dict) else found)
        return _OUR_MODULE in str(found)

    def updating(self, found: Any) -> Any:
        """Our value, with whatever the user has added to it."""
        if not self.owns(found):
            raise UnusableSettings(f"already has another `{'.'.join(self.keys)}`")
        return {**found, **self.value} if isinstance(found, dict) and isinstance(self.value, dict) else found


class JsonSettings:
    def __init__(self, text: str) -> None:
        self.text = text if text.strip(f"{MARK} \t\r\n") else "{}\n"
        if not isinstance(self._root().value, dict):
            raise UnusableSettings("does not hold a JSON object")

    def empty_containers(self, entries: Sequence[SettingsEntry]) -> dict[str, str]:
        """Those on the way to the entries, by their keys, as they are spelled."""
        root = self._root()
        ways = {entry.keys[:depth] for entry in entries for depth in range(len(entry.keys) + 1)}
        found = ((keys, root.at(keys)) for keys in sorted(ways))
        return {".".join(keys): self.text[n.start : n.end] for keys, n in found if n and n.value in ({}, [])}

    def add(self, entry: SettingsEntry) -> None:
        parent, key, value = self._root(), None, [entry.value] if entry.in_list else entry.value
        for depth, name in enumerate(entry.keys):
            self._expect(parent, dict, entry.keys[:depth])
            if (child := parent.at([name])) is None:
                for inner in reversed(entry.keys[depth + 1 :]):
                    value = {inner: value}
                self.text = jsonc.with_added(self.text, parent, name, value)
                return
            holder, parent, key = parent, child, name
        if entry.in_list:
            self._expect(parent, list, entry.keys)
            present = next((item for item in parent.children if entry.owns(item.value)), None)
            if present is None:
                self.text = jsonc.with_added(self.text, parent, None, entry.value)
                return
            holder, parent, key = parent, present, None
        if (updated := entry.updating(parent.value)) != parent.value:
            self.text = jsonc.without(self.text, holder, parent)
            emptied = self._root().at(entry.keys if entry.in_list else entry.keys[:-1])
            assert emptied is not None
            self.text = jsonc.with_added(self.text, emptied, key, updated)

    def remove(self, entry: SettingsEntry, were_empty: dict[str, str]) -> None:
        """Containers that this empties go too, unless the user had them before."""
        keys = entry.keys if entry.in_list else entry.keys[:-1]
        while parent := self._root().at(keys):
            named = (item for item in parent.children if entry.in_list or item.key == entry.keys[-1])
            if not (ours := next((item for item in named if entry.owns(item.value)), None)):
                return
            self.text = jsonc.without(self.text, parent, ours)
            self._prune(keys, were_empty)

    def _prune(self, keys: tuple[str, ...], were_empty: dict[str, str]) -> None:
        root = self._root()
        node, parent = root.at(keys), root.at(keys[:-1])
        if not node or not parent or self.text[node.start + 1 : node.end - 1].strip():
            return
        if (spelling := were_empty.get(".".join(keys))) or not keys:
            self.text = self.text[: node.start] + (spelling or "{}") + self.text[node.end :]
        else:
            self.text = jsonc.without(self.text, parent, node)
            self._prune(keys[:-1], were_empty)

    def is_blank(self) -> bool:
        return self.text.strip() == "{}"

    def _root(self) -> jsonc.Node:
        try:
            return jsonc.parse(self.text)
        except json.JSONDecodeError as error:
            raise UnusableSettings(f"is not valid JSON (line {error.lineno}: {error.msg})") from error

    @staticmethod
    def _expect(node: jsonc.Node, kind: type, keys: Sequence[str]) -> None:
        if not isinstance(node.value, kind):
            raise UnusableSettings(
                f"has a `{'.'.join(keys)}` that is not {'a list' if kind is list else 'an object'}"
            )


class TomlSettings:
    """For entries that are a table inside a table, such as [mcp_servers.autoresearch]."""

    def __init__(self, text: str) -> None:
        self._mark = MARK if text.startswith(MARK) else ""
        self._body = text.removeprefix(MARK)
        self._table(self._body)

    @property
    def text(self) -> str:
        return self._mark + self._body

    def empty_containers(self, entries: Sequence[SettingsEntry]) -> dict[str, str]:
        return {}

    def add(self, entry: SettingsEntry) -> None:
        group, name = entry.keys
        servers = self._table(self._body).get(group, {})
        if not isinstance(servers, dict):
            raise UnusableSettings(f"has a `{group}` that is not a table")
        if name not in servers:
            try:
                self._table(appended := self._body + self._block(entry))
                self._body = appended
                return
            except UnusableSettings:
                pass  # The group is an inline table, which no header can extend.
        elif entry.updating(servers[name]) == servers[name]:
            return
        document: Any = tomlkit.parse(self._body)
        if name not in servers:
            document[group][name] = tomlkit.inline_table()
        document[group][name].update(entry.value)
        self._body = document.as_string()

    def remove(self, entry: SettingsEntry, were_empty: dict[str, str]) -> None:
        group, name = entry.keys
        expected = self._table(self._body)
        servers = expected.get(group)
        if not isinstance(servers, dict) or not entry.owns(found := servers.pop(name, None)):
            return
        # Cutting the text that was appended is exact, unless the user has written into it since.
        block = self._block(SettingsEntry(entry.keys, found))
        cut = self._body.replace(block, "" if self._body.endswith(block) else self._newline, 1)
        if cut != self._body and {group: {}} | self._table(cut) == expected:
            self._body = cut
            return
        document: Any = tomlkit.parse(self._body)
        del document[group][name]
        self._body = document.as_string()

    def is_blank(self) -> bool:
        return not self._body.strip()

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self._body else "\n"

    def _block(self, entry: SettingsEntry) -> str:
        return f"\n[{'.'.join(entry.keys)}]\n{tomlkit.dumps(entry.value)}".replace("\n", self._newline)

    @staticmethod
    def _table(text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise UnusableSettings(f"is not valid TOML ({error})") from error
