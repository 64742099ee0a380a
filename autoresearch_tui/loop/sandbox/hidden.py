"""What the sandbox hides, and what must hold for that to be worth something."""

import os
from pathlib import Path

from autoresearch_tui.contract.paths import Access
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.system.bubblewrap import require_sandbox
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import cache_folder


def located(project: Path, path: str) -> Path:
    """A path from the settings, with its links left as they are."""
    return Path(os.path.normpath(project / os.path.expanduser(path)))  # noqa: PTH111 - never raises


def for_the_holdout(spec: SessionSpec) -> list[Path]:
    """The `hide` paths, the settings and the holdout's own files. Each may have a copy in a tree."""
    project = spec.repository.project
    others = "\n".join(command for label, command in spec.commands() if label not in ("holdout", "agent"))
    own = [
        f"{SESSION_FOLDER}/{name}"
        for name in {*spec.sealed.files} - {*spec.sealed_for_agent.files, spec.files.benchmark.name}
        if f"{SESSION_FOLDER}/{name}" not in others
    ]
    return [located(project, path) for path in (*spec.settings.hide, *own)]


def session_folders(spec: SessionSpec) -> list[Path]:
    return [spec.files.folder, spec.files.project / SESSION_FOLDER]


def private_folders(spec: SessionSpec) -> list[Path]:
    """The spare copies and the archive, which hold settings too, and every other worktree."""
    common = spec.repository.common_folder
    spares = [common / "autoresearch", *common.glob("worktrees/*/autoresearch")]
    return [*spares, SessionFiles(spec.files.project).archive, cache_folder()]


def on_a_node(spec: SessionSpec) -> dict[str, list[str]]:
    """Settings for a copy of the project on a Ray node, which may see the original too."""
    project, settings = spec.repository.project, spec.settings
    if not settings.sandbox:
        return {"hide": []}
    originals = [*for_the_holdout(spec), *session_folders(spec), *private_folders(spec)]
    originals += [spec.repository.common_folder] * is_in_history(spec)
    return {
        "hide": [*settings.hide, *(str(path) for path in originals if path != cache_folder())],
        "sandbox_writable": [str(located(project, path)) for path in settings.sandbox_writable],
    }


def is_in_history(spec: SessionSpec) -> bool:
    """Whether git could show something that is hidden."""
    repository = spec.repository
    paths = [located(repository.project, path) for path in spec.settings.hide]
    paths += [path.resolve() for path in paths]
    if spec.settings.holdout:
        paths += for_the_holdout(spec)
    inside = [str(path) for path in paths if path.is_relative_to(repository.root)]
    ever = ("rev-list", "-1", "--all", "--full-history", "--")
    return bool(inside) and any(repository.git.ask(*ask, *inside) for ask in (ever, ("ls-files", "--")))


def check_sandbox(spec: SessionSpec) -> None:
    settings, project = spec.settings, spec.repository.project
    if not settings.sandbox:
        return
    require_sandbox()
    if settings.in_place:
        raise UserError(
            "`--in-place` works in your own checkout, which `--sandbox` is there to protect.",
            "Leave out one of the two.",
        )
    for key, paths in (("hide", settings.hide), ("sandbox_writable", settings.sandbox_writable)):
        for path in paths:
            place, cure = located(project, path), f"Correct `{key}` in {SESSION_FOLDER}/settings.toml."
            if not os.path.exists(place):  # noqa: PTH110 - unlike Path.exists, never raises
                raise UserError(f"`{key}` names {place}, which does not exist.", cure)
            if any(ours.is_relative_to(place.resolve()) for ours in (project, spec.repository.common_folder)):
                raise UserError(f"`{key}` names {place}, which holds the project or its git folder.", cure)
    hidden = [located(project, path) for path in settings.hide]
    files = spec.repository.modes(spec.repository.head()) if hidden else ()
    covered = (name for name in files if any(map((project / name).is_relative_to, hidden)))
    if editable := [name for name in covered if spec.guard.judge(name) is Access.ALLOWED]:
        raise UserError(
            f"{listed(editable)} is both hidden and in the scope, which the agent is shown.",
            f"List it under Off Limits in {SESSION_FOLDER}/autoresearch.md.",
        )


def notice(spec: SessionSpec) -> str:
    """What to tell the user as a job starts."""
    settings = spec.settings
    if not settings.sandbox:
        return "Warning: `hide` hides nothing without `--sandbox`." if settings.hide else ""
    network = "" if settings.sandbox_network else ", and the measured code has no network (`sandbox_network`)"
    history = " A hidden file was committed, so git's history is hidden too." * is_in_history(spec)
    return f"Sandbox: only the worktree and /tmp can be written (`sandbox_writable`){network}.{history}"
