"""Judges what the agent changed, before any of it is run."""

import posixpath

from autoresearch_tui.contract.paths import Access
from autoresearch_tui.jobs.stop_rules import StopRule, Violation
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.text import counted, listed
from autoresearch_tui.workspace.capture import Edit
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, SYMLINK_MODE, FileChange


def breach_of_protection(what: str, cure: str = "") -> Rejected:
    reason = f"Protected path: the agent changed {what}."
    advice = (
        cure
        or "Nothing of it was kept. Tell the agent with `steer`, or change the contract; then start again."
    )
    return Violation(Outcome.PROTECTED, StopRule.PROTECTED, reason, advice)


def check_edit(spec: SessionSpec, edit: Edit) -> None:
    check_protection(spec, edit)
    check_scope(spec, edit)
    check_size(edit, spec.limits.max_changed_lines)


def check_protection(spec: SessionSpec, edit: Edit) -> None:
    paths = [*(change.path for change in edit.changes), *edit.untracked_touched, *edit.ignored_touched]
    access = {path: spec.guard.judge(path) for path in map(spec.repository.in_project, paths)}
    if protected := [path for path in access if access[path] is Access.PROTECTED]:
        raise breach_of_protection(listed(protected))
    # Ignored files under an off-limits folder are build output, such as compiled tests.
    built = set(map(spec.repository.in_project, edit.ignored_touched))
    if off_limits := [path for path in access if access[path] is Access.OFF_LIMITS and path not in built]:
        raise breach_of_protection(f"{listed(off_limits)}, which is off limits")


def check_scope(spec: SessionSpec, edit: Edit) -> None:
    in_project = spec.repository.in_project
    outside = [in_project(path) for path in edit.untracked_touched]
    outside += [f"{in_project(path)} (a nested repository)" for path in edit.nested_repositories]
    for change in edit.changes:
        path = in_project(change.path)
        if spec.guard.judge(path) is not Access.ALLOWED:
            outside.append(path)
        elif change.mode == SUBMODULE_MODE:
            outside.append(f"{path} (a nested repository)")
        elif change.mode == SYMLINK_MODE and not _links_within_scope(spec, change):
            outside.append(f"{path} (a link that leads out of it)")
    if outside:
        raise Rejected(Outcome.OUT_OF_SCOPE, f"Out of scope: {listed(outside)}.")
    if not edit.changes:
        touched = [path for path in edit.ignored_touched if path not in edit.left_out]
        ignored = f" Git ignores {listed(map(in_project, touched))}." if touched else ""
        # In a chat, changes outside the scope stay in the checkout and never get this far.
        finding = "nothing in scope changed" if spec.mode == Mode.CHAT else "the agent changed nothing"
        raise Rejected(Outcome.EMPTY, f"Empty diff: {finding}.{ignored}")


def check_size(edit: Edit, limit: int | None) -> None:
    if limit is None:
        return
    if binary := [change.path for change in edit.changes if change.lines is None]:
        raise Rejected(
            Outcome.TOO_LARGE, f"Too large: {listed(binary)} is binary, and the limit is {limit} lines."
        )
    lines = sum(change.lines or 0 for change in edit.changes)
    if lines > limit:
        raise Rejected(
            Outcome.TOO_LARGE, f"Too large: {counted(lines, 'changed line')}, and the limit is {limit}."
        )


def _links_within_scope(spec: SessionSpec, link: FileChange) -> bool:
    target = spec.repository.git.run("cat-file", "blob", link.blob)
    here = posixpath.dirname(spec.repository.in_project(link.path))
    path = posixpath.normpath(posixpath.join(here, target))
    return not path.startswith(("/", "..")) and spec.guard.judge(path) is Access.ALLOWED
