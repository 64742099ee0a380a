"""The branches that the last `finalize` made. It leaves them in a file, so that later reports can name them."""

from dataclasses import dataclass, replace

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, read_typed_file, write_atomically
from autoresearch_tui.journal.events import Status

_OUTDATED = "The keeps have changed since these were made. `autoresearch-tui finalize` makes them anew."


@dataclass(frozen=True, slots=True)
class ReviewedBranch:
    name: str
    subject: str
    contents: str
    evidence: str


@dataclass(frozen=True, slots=True)
class Fresh:
    """What the branches that it offers gain together."""

    pct: float | None
    gain: str
    before: str
    after: str
    evidence: str
    at: float


@dataclass(frozen=True, slots=True)
class Review:
    branches: list[ReviewedBranch]
    notes: list[str]
    keeps: list[int]
    """The session's at that time."""
    fresh: Fresh | None = None


def save_review(
    session: Session, branches: list[ReviewedBranch], notes: list[str], fresh: Fresh | None
) -> None:
    from pydantic import TypeAdapter

    review = Review(branches, notes, _keeps(session), fresh)
    write_atomically(session.source.files.review, TypeAdapter(Review).dump_json(review))


def read_review(session: Session) -> Review | None:
    files = SessionFiles(session.source.files.project, session.source.log.parent)  # It may be archived.
    if session.source.log != files.log or not files.review.is_file():
        return None
    from pydantic import TypeAdapter, ValidationError  # It would add a third to the dashboard's start.

    try:
        review = TypeAdapter(Review).validate_json(read_typed_file(files.review))
    except (UserError, ValidationError):
        return Review([], [f"{files.review.name} cannot be read. `autoresearch-tui finalize` renews it."], [])
    return review if review.keeps == _keeps(session) else replace(review, notes=[_OUTDATED], fresh=None)


def freshest(session: Session) -> Fresh | None:
    """The last `finalize`'s measurement, unless an audit or a new baseline came after it."""
    review, audit = read_review(session), session.segment.audit
    fresh = review.fresh if review else None
    latest = max((audit.at or 0) if audit else 0, session.segment.config.created_at or 0)
    return fresh if fresh and fresh.at >= latest else None


def _keeps(session: Session) -> list[int]:
    return [run.number for segment in session.segments for run in segment.runs if run.status is Status.KEEP]
