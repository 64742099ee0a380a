"""Starts commands, in the sandbox if there is one, and settles what that hides."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from autoresearch_tui.contract.paths import Access
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles
from autoresearch_tui.measuring.rig import Rig
from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.system.bubblewrap import Mounts, require_sandbox
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.repository import cache_folder
from autoresearch_tui.workspace.worktree import git_folder_of

Launcher = Callable[..., process.Finished]
"""`process.run`, or something that takes its arguments."""

_TEMPORARY = ("/tmp", "/var/tmp")
_NOT_FOR_READING = ("TMUX", "SSH_AUTH_SOCK", "OLDPWD", "TMPDIR")
# What the loop makes in the temporary folder for one command to write, and names in its arguments or environment.
_HANDED_OVER = r"/autoresearch-(?:agent|calls|try|profile|stages|memory)-\w+"
# These tools fail without a cache that they can write.
_CACHES = {
    "GOCACHE": "~/.cache/go-build",
    "UV_CACHE_DIR": "~/.cache/uv",
    "CCACHE_DIR": "~/.cache/ccache",
    "npm_config_cache": "~/.npm",
}
_DOWNLOADS = ("~/.cache/pip", "~/.cargo/registry", "~/.cargo/git", "~/go/pkg", "~/.m2/repository")
_OBJECTS = Path("/tmp/.git-objects")


class Role(StrEnum):
    AGENT = auto()
    COMMIT_HOOK = auto()
    SET_UP = auto()
    CHECK = auto()
    BENCHMARK = auto()
    """Also the profiler."""
    HOLDOUT = auto()


class Sandbox:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._settings, self._repository = rig, rig.settings, rig.repository

    def launcher(self, role: Role) -> Launcher:
        """Takes the arguments of `process.run`."""

        def run(
            command: str | Sequence[str], *, cwd: Path, env: Mapping[str, str] | None = None, **options: Any
        ) -> process.Finished:
            words = ["/bin/sh", "-c", command] if isinstance(command, str) else command
            with self.confining(role, words, cwd, env or {}) as (confined, its_env):
                return process.run(confined, cwd=cwd, env=its_env, **options)

        return run if self._settings.sandbox else process.run

    @contextmanager
    def confining(
        self, role: Role, words: Sequence[str], cwd: Path, env: Mapping[str, str]
    ) -> Iterator[tuple[Sequence[str], dict[str, str]]]:
        """The command and environment to launch in their place. `cwd` must lie in a private worktree."""
        bubblewrap.require_sandbox()
        home = self._repository.trees_folder
        tree, mounts, writable = home / cwd.relative_to(home).parts[0], Mounts(), self._writable(role)
        self._show_temporary(mounts, "\n".join([*words, *env.values()]))
        mounts.read(self._repository.root)
        for path in writable:
            mounts.write(path)
        for path in home.glob("packages-*"):
            mounts.read(path)
        self._hide(mounts, role, writable)
        self._show_tree(mounts, role, tree)
        caches = {
            name: f"/tmp/.cache/{name}"
            for name, usual in _CACHES.items()
            if not any(map(self._located(os.environ.get(name) or usual).is_relative_to, writable))
        }
        with ExitStack() as cleanup:
            if role in (Role.AGENT, Role.COMMIT_HOOK):
                self._lend_git(mounts, tree, cleanup)
            if role is Role.AGENT:
                _show_guards(mounts, Path(env["AUTORESEARCH_REFUSALS"]))
            network = role in (Role.AGENT, Role.SET_UP) or self._settings.sandbox_network
            yield mounts.command(words, cwd, network=network), {**caches, **env, "TMPDIR": "/tmp"}
        if self._settings.results:
            _cut_link_out(cwd / self._settings.results, tree, writable)

    def _located(self, path: str) -> Path:
        return located(self._repository.project, path).resolve()

    def _writable(self, role: Role) -> list[Path]:
        paths = list(self._settings.sandbox_writable)
        if role is Role.AGENT:
            paths += map(str, _login_paths(self._settings.agent))
        elif role is Role.SET_UP:
            paths += [*_DOWNLOADS, *(os.environ.get(name) or usual for name, usual in _CACHES.items())]
        return [path for path in map(self._located, paths) if path.exists()]

    def _show_temporary(self, mounts: Mounts, given: str) -> None:
        """It is empty but for what the command names, such as a script, or a project that lies there."""
        for folder in map(Path, _TEMPORARY):
            if folder.is_dir():
                mounts.scratch(folder.resolve())
            # Not a file that the command writes by `>`: an earlier run outside may have left it.
            named = re.findall(
                rf"(?<!>)(?<!> )(?<![\w.]){folder}/[^/\s'\":;&|()<>]+", f"{given}\n{self._named}"
            )
            for path in filter(Path.exists, map(Path, set(named))):
                (mounts.link if path.is_symlink() else mounts.read)(path.parent.resolve() / path.name)
        for name in set(re.findall(re.escape(tempfile.gettempdir()) + _HANDED_OVER, given)):
            if not (path := Path(name).resolve()).exists():
                path.touch()
            mounts.write(path)

    @cached_property
    def _named(self) -> str:
        """All that any command may need to read."""
        paths = [sys.prefix, sys.base_prefix, __file__, self._repository.common_folder, self._repository.root]
        paths += map(self._located, self._settings.link)
        variables = (value for name, value in os.environ.items() if name not in _NOT_FOR_READING)
        commands = (command for label, command in self._rig.commands() if label != "holdout")
        return "\n".join([*map(str, paths), *variables, *commands])

    @cached_property
    def _hides_history(self) -> bool:
        return _is_in_history(self._rig)

    def _hide(self, mounts: Mounts, role: Role, writable: list[Path]) -> None:
        paths = _private_folders(self._rig)
        if role is not Role.AGENT:  # The agent could leave answers there.
            needed = [*writable, self._repository.root]
            logins = (path.resolve() for path in _login_paths(None))
            paths += (login for login in logins if not any(path.is_relative_to(login) for path in needed))
        if role is Role.HOLDOUT:
            for path in filter(Path.exists, _for_the_holdout(self._rig)):
                mounts.read(path.resolve())
        else:
            paths += [*_session_folders(self._rig), *_for_the_holdout(self._rig)]
            if self._hides_history:
                paths += [self._repository.common_folder / name for name in ("objects", "lfs")]
        for path in _outermost(path.resolve() for path in paths):
            mounts.hide(path)

    def _show_tree(self, mounts: Mounts, role: Role, tree: Path) -> None:
        # The holdout runs the agent's code too, which could leave what it has read there for a later try.
        if role is Role.HOLDOUT and not self._settings.results and bubblewrap.can_overlay(tree):
            mounts.overlay(tree)
            return
        mounts.write(tree)
        root = self._repository.root
        secrets = [] if role is Role.HOLDOUT else _for_the_holdout(self._rig)
        copies = {
            tree / path.relative_to(root)
            for secret in secrets
            for path in (secret, secret.resolve())
            if path.is_relative_to(root)
        }
        copies = {path for path in copies if path.exists() and path.resolve() == path}
        sealed = [tree / self._repository.prefix / SESSION_FOLDER / name for name in self._rig.sealed.files]
        # A mount cannot be renamed: neither to uncover what is hidden below it, nor to put a link in its place.
        for folder in {folder for path in (*copies, *sealed) for folder in path.parents}:
            is_shown = folder.is_relative_to(tree) and not any(map(folder.is_relative_to, copies))
            if is_shown and folder.is_dir() and folder.resolve() == folder:
                mounts.write(folder)
        for path in _outermost(copies):
            mounts.hide(path)
        if (tree / ".git").is_file():
            mounts.read(tree / ".git")
        if role is Role.SET_UP and (tree / ".gitmodules").exists() and (own := git_folder_of(tree)):
            (own / "modules").mkdir(exist_ok=True)
            mounts.write(own / "modules")

    def _lend_git(self, mounts: Mounts, tree: Path, cleanup: ExitStack) -> None:
        """`git add`, `restore` and `commit` work on copies that end with the turn. The loop takes only the files."""
        if (own := git_folder_of(tree)) is None or self._hides_history:
            return
        copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        shutil.copytree(own, copy / "own", ignore=shutil.ignore_patterns("modules"))
        mounts.write(own, copy / "own")
        if (own / "modules").is_dir():
            mounts.read(own / "modules")
        (copy / "objects/info").mkdir(parents=True)
        (copy / "objects/info/alternates").write_text(f"{_OBJECTS}\n")
        objects = (self._repository.common_folder / "objects").resolve()
        mounts.write(objects, copy / "objects")
        mounts.read(_OBJECTS, objects)


def _show_guards(mounts: Mounts, refusals: Path) -> None:
    """Our `git` and `autoresearch-tui` lie beside the file in which the first notes what it refused."""
    refusals.touch()
    mounts.write(refusals)
    mounts.read(refusals.with_name("bin"))


def _cut_link_out(results: Path, tree: Path, writable: list[Path]) -> None:
    """The loop reads this file from outside, where a link to something hidden would work."""
    if not any(map(Path(os.path.realpath(results)).is_relative_to, [tree, *writable])):
        for path in (results, *results.parents):
            if path.is_symlink() and path.parent.resolve().is_relative_to(tree):
                path.unlink()


def _outermost(paths: Iterable[Path]) -> list[Path]:
    found = set(paths)
    return [path for path in found if found.isdisjoint(path.parents)]


def located(project: Path, path: str) -> Path:
    """A path from the settings, with its links left as they are."""
    return Path(os.path.normpath(project / os.path.expanduser(path)))  # noqa: PTH111 - never raises


def _for_the_holdout(rig: Rig) -> list[Path]:
    """The `hide` paths, the settings and the holdout's own files. Each may have a copy in a tree."""
    project = rig.repository.project
    others = "\n".join(command for label, command in rig.commands() if label not in ("holdout", "agent"))
    own = [
        f"{SESSION_FOLDER}/{name}"
        for name in {*rig.sealed.files} - {*rig.sealed_for_agent.files, rig.files.benchmark.name}
        if f"{SESSION_FOLDER}/{name}" not in others
    ]
    return [located(project, path) for path in (*rig.settings.hide, *own)]


def _session_folders(rig: Rig) -> list[Path]:
    return [rig.files.folder, rig.files.project / SESSION_FOLDER]


def _private_folders(rig: Rig) -> list[Path]:
    """The spare copies and the archive, which hold settings too, and every other worktree."""
    common = rig.repository.common_folder
    spares = [common / "autoresearch", *common.glob("worktrees/*/autoresearch")]
    return [*spares, SessionFiles(rig.files.project).archive, cache_folder()]


def on_a_node(rig: Rig) -> dict[str, list[str]]:
    """Settings for a copy of the project on a Ray node, which may see the original too."""
    project, settings = rig.repository.project, rig.settings
    if not settings.sandbox:
        return {"hide": []}
    originals = [*_for_the_holdout(rig), *_session_folders(rig), *_private_folders(rig)]
    originals += [rig.repository.common_folder] * _is_in_history(rig)
    return {
        "hide": [*settings.hide, *(str(path) for path in originals if path != cache_folder())],
        "sandbox_writable": [str(located(project, path)) for path in settings.sandbox_writable],
    }


def _is_in_history(rig: Rig) -> bool:
    """Whether git could show something that is hidden."""
    repository = rig.repository
    paths = [located(repository.project, path) for path in rig.settings.hide]
    paths += [path.resolve() for path in paths]
    if rig.settings.holdout:
        paths += _for_the_holdout(rig)
    inside = [str(path) for path in paths if path.is_relative_to(repository.root)]
    ever = ("rev-list", "-1", "--all", "--full-history", "--")
    return bool(inside) and any(repository.git.ask(*ask, *inside) for ask in (ever, ("ls-files", "--")))


def check_sandbox(rig: Rig) -> None:
    settings, project = rig.settings, rig.repository.project
    if not settings.sandbox:
        return
    require_sandbox()
    if not rig.has_fresh_trees:
        raise UserError(
            "`--in-place` works in your own checkout, which `--sandbox` is there to protect.",
            "Leave out one of the two.",
        )
    for key, paths in (("hide", settings.hide), ("sandbox_writable", settings.sandbox_writable)):
        for path in paths:
            place, cure = located(project, path), f"Correct `{key}` in {SESSION_FOLDER}/settings.toml."
            if not os.path.exists(place):  # noqa: PTH110 - unlike Path.exists, never raises
                raise UserError(f"`{key}` names {place}, which does not exist.", cure)
            if any(ours.is_relative_to(place.resolve()) for ours in (project, rig.repository.common_folder)):
                raise UserError(f"`{key}` names {place}, which holds the project or its git folder.", cure)
    hidden = [located(project, path) for path in settings.hide]
    files = rig.repository.modes(rig.repository.head()) if hidden else ()
    covered = (name for name in files if any(map((project / name).is_relative_to, hidden)))
    if editable := [name for name in covered if rig.guard.judge(name) is Access.ALLOWED]:
        raise UserError(
            f"{listed(editable)} is both hidden and in the scope, which the agent is shown.",
            f"List it under Off Limits in {SESSION_FOLDER}/autoresearch.md.",
        )


def notice(rig: Rig) -> str:
    """What to tell the user as a job starts."""
    settings = rig.settings
    if not settings.sandbox:
        return "Warning: `hide` hides nothing without `--sandbox`." if settings.hide else ""
    network = "" if settings.sandbox_network else ", and the measured code has no network (`sandbox_network`)"
    history = " A hidden file was committed, so git's history is hidden too." * _is_in_history(rig)
    return f"Sandbox: only the worktree and /tmp can be written (`sandbox_writable`){network}.{history}"


def _login_paths(agent: str | None) -> list[Path]:
    """Those of a named agent, made if need be. Without a name, all that exist: a command may call any agent."""
    places = _places()
    for folder in places.get(agent or "", ()):
        if folder.suffix != ".json":
            with suppress(OSError):  # The agent says what it lacks.
                folder.mkdir(0o700, parents=True, exist_ok=True)
    return [path for name, paths in places.items() if agent in (None, name) for path in paths]


def _places() -> dict[str, list[Path]]:
    def place(variable: str, in_home: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / in_home)

    standard = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache", "CONFIG": ".config"}
    return {
        "claude": [place("CLAUDE_CONFIG_DIR", ".claude"), Path.home() / ".claude.json"],
        "codex": [place("CODEX_HOME", ".codex")],
        "gemini": [place("GEMINI_CLI_HOME", "") / ".gemini"],
        "opencode": [place(f"XDG_{kind}_HOME", usual) / "opencode" for kind, usual in standard.items()],
        "pi": [place("PI_CODING_AGENT_DIR", ".pi/agent")],
    }
