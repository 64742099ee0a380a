"""Everything that is settled before a loop starts, and fixed while it runs."""

from dataclasses import dataclass

from autoresearch_tui.jobs.budget import Limits
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.workspace.refs import SessionRefs


@dataclass(frozen=True, slots=True)
class SessionSpec(Rig):
    refs: SessionRefs
    mode: Mode
    limits: Limits
