"""Reads events.jsonl: what our loop records apart from runs."""

from collections.abc import Iterator
from contextlib import suppress

from autoresearch_tui.journal import fields
from autoresearch_tui.journal.events import SideEvent
from autoresearch_tui.journal.follower import FileFollower
from autoresearch_tui.journal.json_lines import BadLineError, parse_object
from autoresearch_tui.journal.reading import CHUNK_BYTES


def read_side_events(file: FileFollower) -> Iterator[SideEvent]:
    """The events that are new. Bad lines are passed over, since no run depends on them."""
    while True:
        for _, _, text in file.read(CHUNK_BYTES):
            with suppress(BadLineError):
                data = parse_object(text or "")
                yield SideEvent(fields.text(data.get("type")), fields.timestamp(data.get("timestamp")), data)
        if file.at_end:
            return
