"""Starts the session's commands, in the sandbox if it has one."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from enum import Enum, auto
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from autoresearch_tui.agents.logins import login_paths
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.loop.sandbox import hidden
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.system import bubblewrap, process
from autoresearch_tui.system.bubblewrap import Mounts
from autoresearch_tui.workspace.worktree import git_folder_of

Launcher = Callable[..., process.Finished]
"""`process.run`, or something that takes its arguments."""

_TEMPORARY = ("/tmp", "/var/tmp")
_NOT_FOR_READING = ("TMUX", "SSH_AUTH_SOCK", "OLDPWD", "TMPDIR")
# What the loop makes in the temporary folder for one command to write, and names in its arguments or environment.
_HANDED_OVER = r"/autoresearch-(?:agent|try|profile|stages)-\w+"
# These tools fail without a cache that they can write.
_CACHES = {
    "GOCACHE": "~/.cache/go-build",
    "UV_CACHE_DIR": "~/.cache/uv",
    "CCACHE_DIR": "~/.cache/ccache",
    "npm_config_cache": "~/.npm",
}
_DOWNLOADS = ("~/.cache/pip", "~/.cargo/registry", "~/.cargo/git", "~/go/pkg", "~/.m2/repository")
_OBJECTS = Path("/tmp/.git-objects")


class Role(Enum):
    AGENT = auto()
    COMMIT_HOOK = auto()
    SET_UP = auto()
    MEASURED = auto()
    """The check, the benchmark and the profiler, in an agent's try too."""
    HOLDOUT = auto()


class Sandbox:
    def __init__(self, spec: SessionSpec) -> None:
        self._spec, self._settings, self._repository = spec, spec.settings, spec.repository

    def launcher(self, role: Role, launch: Launcher = process.run) -> Launcher:
        """Takes the arguments of `process.run`, whose `cwd` must lie in a private worktree."""
        return partial(self._run, role, launch) if self._settings.sandbox else launch

    def _run(
        self,
        role: Role,
        launch: Launcher,
        command: str | Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> process.Finished:
        bubblewrap.require_sandbox()
        words, env = ["/bin/sh", "-c", command] if isinstance(command, str) else command, env or {}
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
            confined = mounts.command(words, cwd, network=network)
            finished = launch(confined, cwd=cwd, env={**caches, **env, "TMPDIR": "/tmp"}, **options)
        if self._settings.results:
            _cut_link_out(cwd / self._settings.results, tree, writable)
        return finished

    def _located(self, path: str) -> Path:
        return hidden.located(self._repository.project, path).resolve()

    def _writable(self, role: Role) -> list[Path]:
        paths = list(self._settings.sandbox_writable)
        if role is Role.AGENT:
            paths += map(str, login_paths(self._settings.agent))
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
        commands = (command for label, command in self._spec.commands() if label != "holdout")
        return "\n".join([*map(str, paths), *variables, *commands])

    @cached_property
    def _hides_history(self) -> bool:
        return hidden.is_in_history(self._spec)

    def _hide(self, mounts: Mounts, role: Role, writable: list[Path]) -> None:
        paths = hidden.private_folders(self._spec)
        if role is not Role.AGENT:  # The agent could leave answers there.
            needed = [*writable, self._repository.root]
            logins = (path.resolve() for path in login_paths(None))
            paths += (login for login in logins if not any(path.is_relative_to(login) for path in needed))
        if role is Role.HOLDOUT:
            for path in filter(Path.exists, hidden.for_the_holdout(self._spec)):
                mounts.read(path.resolve())
        else:
            paths += [*hidden.session_folders(self._spec), *hidden.for_the_holdout(self._spec)]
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
        secrets = [] if role is Role.HOLDOUT else hidden.for_the_holdout(self._spec)
        copies = {
            tree / path.relative_to(root)
            for secret in secrets
            for path in (secret, secret.resolve())
            if path.is_relative_to(root)
        }
        copies = {path for path in copies if path.exists() and path.resolve() == path}
        sealed = [tree / self._repository.prefix / SESSION_FOLDER / name for name in self._spec.sealed.files]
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
