"""What the scripted model can do in answer to one request."""

from dataclasses import dataclass, field

# Every answer claims this usage. The input includes the cached tokens.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 200, 50


@dataclass(frozen=True)
class Say:
    text: str
    headers: dict = field(default_factory=dict)
    cut_off: bool = False
    """Ends as if the output limit were reached. Only on the chat completions API."""


@dataclass(frozen=True)
class Stream:
    """Chat completion chunks, for the forms that only some servers send."""

    contents: list
    ending: str = "stop"
    usage: dict = field(default_factory=dict)
    error: dict | None = None
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    """A tool call. Codex's apply_patch takes a string, and its MCP tools are in a namespace."""

    name: str
    arguments: dict | str = field(default_factory=dict)
    namespace: str = ""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Fail:
    status: int
    message: str
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)
    """Added to the body's error object."""


@dataclass(frozen=True)
class Hang:
    """Never answers."""
