"""Gives each worktree a thin `.venv` that has the user's packages, and imports the project from the worktree.

An editable install records the checkout's path in a few small files. The thin environment has its own copies
of those, with paths relative to itself, because a measuring tree moves.
"""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from autoresearch_tui.workspace.repository import Repository, digest
from autoresearch_tui.workspace.scan import remove
from autoresearch_tui.workspace.tree import Tree

VENV_NAMES = (".venv", "venv", "env")
_MAKES_ITS_OWN = re.compile(
    r"-m\s*venv|virtualenv|\buv\s+(?:venv|sync)|\b(?:poetry|pdm|pipenv|conda)\s|\b(?:ln|cp|mkdir)\s[^;&|]*venv"
)
_IMPORT_HOOK = re.compile(r".*\.(?:pth|egg-link)|_.*editable.*\.py")
_WRITTEN_BY_INSTALL = re.compile(r"(?:^|/)_*version_*\.py$|\.egg-info/$")
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.]*t?")
_PYTHON_SCRIPT = re.compile(rb"#!.*(?:python|pypy|\n'''exec')")
# Both a shell script and a Python one, so that `python .venv/bin/tool` works too.
_LAUNCHER = """\
#!/bin/sh
r''':'
exec "${{0%/*}}/python" {quoted} "$@"
'''
__import__("runpy").run_path({path!r}, run_name="__main__")
"""
_ACTIVATE = "# This environment is active already.\ndeactivate() { :; }\n"


class SharedVenv:
    def __init__(self, repository: Repository, folder: Path, packages: Path) -> None:
        self._repository = repository
        self.folder = folder
        self._packages = packages
        self._checkout = rf"{re.escape(str(repository.root))}(?:/(?P<inside>[^\n'\"]*))?"
        self.link = (
            folder.relative_to(repository.root).as_posix() if folder.is_relative_to(repository.root) else None
        )
        """Its path from the repository's root, unless it lies outside."""

    @classmethod
    def find(
        cls, repository: Repository, setup: str = "", links: Sequence[str] = (), commands: str = ""
    ) -> "SharedVenv | None":
        """The user's environment that is linked, that the commands name, or that has the project installed."""
        if _MAKES_ITS_OWN.search(setup):
            return None
        folders = [above / name for above in (repository.project, repository.root) for name in VENV_NAMES]
        folders += [Path(active)] if (active := os.environ.get("VIRTUAL_ENV")) else []
        found = [
            cls(repository, folder, packages)
            for folder in dict.fromkeys(folders)
            if (folder / "pyvenv.cfg").is_file() and (folder / "bin/python").exists()
            for packages in sorted(folder.glob("lib/*/site-packages"))[-1:]
        ]
        linked = {repository.from_root(link) for link in links}
        for is_wanted in (
            lambda venv: venv.link in linked,
            lambda venv: venv.link and re.search(rf"(?<![\w.]){re.escape(venv.link)}/bin/", commands),
            lambda venv: venv.is_editable,
        ):
            if wanted := next(filter(is_wanted, found), None):
                return wanted
        return None

    @property
    def is_editable(self) -> bool:
        """Whether it imports code from the user's checkout."""
        named = (
            self._repository.root / (match["inside"] or "")
            for text in self._hooks.values()
            for match in re.finditer(rf"{self._checkout}(?=['\"]|$)", text, re.MULTILINE)
        )
        return any(not path.is_relative_to(self.folder) for path in named) or any(self._linked_packages())

    @cached_property
    def stamp(self) -> str:
        """Changes when the user installs or removes a package."""
        records = [(path.name, path.lstat().st_mtime_ns) for path in sorted(self._packages.glob("*-info"))]
        names = sorted(path.name for path in self._packages.iterdir() if path.name != "__pycache__")
        return digest(str(self.folder), records, names, self._hooks)

    def mirror_in(self, home: Path) -> Path:
        """Real folders with a link for each file, so that the bytecode that Python caches stays out of the original."""
        mirror = home / f"packages-{self.stamp}"
        if not mirror.exists():
            for outdated in home.glob("packages-*"):
                remove(outdated)
            unfinished = Path(tempfile.mkdtemp(prefix="packages-", dir=home))
            for folder, folders, files in os.walk(self.folder):
                place = unfinished / Path(folder).relative_to(self.folder)
                place.mkdir(exist_ok=True)
                for name in (*files, *(name for name in folders if Path(folder, name).is_symlink())):
                    (place / name).symlink_to(Path(folder, name))
            unfinished.rename(mirror)
        return mirror

    def install(self, tree: Tree, home: Path) -> None:
        venv, mirror = tree.project / ".venv", self.mirror_in(home)
        if os.path.lexists(venv):
            return  # It is committed.
        if self.is_editable:
            self._copy_install_products(tree)
        inside = self._packages.relative_to(self.folder)
        packages = venv / inside
        packages.mkdir(parents=True)
        (venv / ".gitignore").write_text("*\n")
        shutil.copyfile(self.folder / "pyvenv.cfg", venv / "pyvenv.cfg")
        (venv / "lib64").symlink_to("lib")
        self._write_programs(venv / "bin")
        for data in ("include", "share", "etc"):
            if (mirror / data).exists():
                (venv / data).symlink_to(mirror / data)
        # Python reads these in the order of their names, and the others may import from this one.
        (packages / "!shared.pth").write_bytes(os.fsencode(mirror / inside) + b"\n")
        for name, text in self._hooks.items():
            (packages / name).write_bytes(os.fsencode(self._redirected(text, tree, packages)))
        for name, target in self._linked_packages():
            (packages / name).symlink_to(os.path.relpath(tree.root / target, packages))
        if self.link and not os.path.lexists(alias := tree.root / self.link):
            alias.parent.mkdir(parents=True, exist_ok=True)
            alias.symlink_to(os.path.relpath(venv, alias.parent))

    @cached_property
    def _hooks(self) -> dict[str, str]:
        return {
            path.name: os.fsdecode(path.read_bytes())
            for path in sorted(self._packages.iterdir())
            if _IMPORT_HOOK.fullmatch(path.name) and path.is_file()
        }

    def _linked_packages(self) -> Iterator[tuple[str, Path]]:
        """As `flit install --symlink` makes them."""
        root, own = self._repository.root, self.folder.resolve()
        for path in filter(Path.is_symlink, self._packages.iterdir()):
            if (target := path.resolve()).is_relative_to(root) and not target.is_relative_to(own):
                yield path.name, target.relative_to(root)

    def _redirected(self, text: str, tree: Tree, packages: Path) -> str:
        """What git does not hold, such as a dependency cloned into an ignored folder, stays the user's."""

        def redirect(match: re.Match[str]) -> str:
            inside, is_code = match["inside"] or "", bool(match["quote"])
            target = tree.root / inside
            is_installed = (self._repository.root / inside).is_relative_to(self.folder)
            if is_installed or not (target.exists() or Path(f"{target}.py").exists()):
                return match[0]
            if not is_code:
                return os.path.relpath(target, packages)
            from_prefix = "/" + os.path.relpath(target, tree.project / ".venv")
            return f"__import__('os').path.normpath(__import__('sys').prefix + {from_prefix!r})"

        line_or_string = rf"(?:^|r?(?P<quote>['\"])){self._checkout}(?(quote)(?P=quote)|$)"
        return re.sub(line_or_string, redirect, text, flags=re.MULTILINE)

    def _write_programs(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "activate").write_text(_ACTIVATE)
        for program in (self.folder / "bin").iterdir():
            place, quoted = folder / program.name, shlex.quote(str(program))
            if _INTERPRETER.fullmatch(program.name):
                place.symlink_to(program.resolve())
            elif program.is_file() and os.access(program, os.R_OK | os.X_OK) and not place.exists():
                with program.open("rb") as file:
                    is_python = _PYTHON_SCRIPT.match(file.read(1024))
                text = f'#!/bin/sh\nexec {quoted} "$@"\n'
                if is_python:
                    text = _LAUNCHER.format(quoted=quoted, path=str(program))
                place.write_bytes(os.fsencode(text))
                place.chmod(0o755)

    def _copy_install_products(self, tree: Tree) -> None:
        """The version file and metadata that installing wrote beside the sources."""
        root = self._repository.root
        checkout = Tree(self._repository, root, self._repository.git_folder)
        ignored = checkout.git.paths("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        for path in filter(_WRITTEN_BY_INSTALL.search, ignored):
            place = tree.root / path
            if place.parent.is_dir() and not os.path.lexists(place):
                (shutil.copytree if path.endswith("/") else shutil.copyfile)(root / path, place)
