"""What must hold before a loop starts. Each check only reads, and refuses with the cure."""

from importlib.util import find_spec

from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.contract.commands import destructive
from autoresearch_tui.contract.contract import Contract, read_contract
from autoresearch_tui.contract.paths import Access, PathGuard, is_by_product
from autoresearch_tui.contract.scaffold import benchmark_gaps, slug
from autoresearch_tui.contract.settings import Settings, load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles
from autoresearch_tui.jobs.budget import Limits
from autoresearch_tui.jobs.spare import SpareCopy
from autoresearch_tui.journal.dialects.native import NATIVE
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.journal.repair import is_appendable
from autoresearch_tui.loop.control import require_session
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.measuring.environment import PYTHON_RECIPE, would_redirect_users_install
from autoresearch_tui.measuring.rig import Rig, workspace_kind
from autoresearch_tui.measuring.sandbox import check_sandbox
from autoresearch_tui.system.extras import how_to_install
from autoresearch_tui.system.git import OLDEST_GIT_FOR_HOOKS, require_git
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.in_place import was_left_in_place
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.refs import BRANCH_PREFIX, SessionRefs
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository
from autoresearch_tui.workspace.sealed import SealedFiles
from autoresearch_tui.workspace.tree import Tree


def read_spec(
    files: SessionFiles,
    overrides: dict[str, object],
    mode: Mode = Mode.ASSISTED,
    runs: int | None = None,
    minutes: float | None = None,
) -> SessionSpec:
    check_session_is_whole(files)
    require_session(files)
    contract = read_contract(files)
    if gaps := [*contract.gaps, *benchmark_gaps(files)]:
        bullets = "".join(f"\n  - {gap}" for gap in gaps)
        raise UserError(f"The contract is unresolved:{bullets}\n", "Fill these in, then start again.")
    settings = load_settings(files).overridden(**overrides)
    _check_ways_to_run(settings)
    repository = Repository(files.project, files.folder.relative_to(files.project).as_posix())
    repository.head()
    refs = SessionRefs(repository, settings.branch or _derived_branch(files, repository, contract))
    refs.check_isolated()
    limits = Limits.of(settings, mode, runs, minutes)
    sealed = SealedFiles.read(files)
    spec = SessionSpec(files, contract, settings, PathGuard(contract), sealed, repository, refs, mode, limits)
    spec.learn_secrets()
    return spec


def check_session_is_whole(files: SessionFiles) -> None:
    if spare := SpareCopy.of(files):
        spare.check_nothing_lost()


def _check_ways_to_run(settings: Settings) -> None:
    workspace_kind(settings).check_settings(settings)
    if settings.ray and find_spec("ray") is None:
        raise UserError("`--ray` needs Ray, which is not installed.", how_to_install("ray"))


def _derived_branch(files: SessionFiles, repository: Repository, contract: Contract) -> str:
    """For a session without our settings, such as one that Pi Autoresearch made."""
    current = repository.current_branch() or ""
    if current.startswith(BRANCH_PREFIX):
        return current
    return load_session(Source(files, files.log)).branch or BRANCH_PREFIX + slug(contract.goal)


def check_ready(spec: SessionSpec) -> Session:
    """The log, the commands and the project. Returns the log as it was read."""
    history = load_session(Source(spec.files, spec.files.log))
    check_log(history)
    check_commands(spec)
    check_project(spec, spec.repository.modes(spec.repository.head()))
    return history


def check_not_paused(files: SessionFiles) -> None:
    if files.pause_sentinel.exists():
        raise UserError(
            f"The session is paused: the pause sentinel {SESSION_FOLDER}/{files.pause_sentinel.name} exists.",
            "Run `autoresearch-tui resume`, then start again.",
        )


def check_log(history: Session) -> None:
    damage = [problem for problem in history.problems if problem.is_damage]
    if damage:
        raise UserError(
            f"The log is corrupt or too large. Line {damage[0].line}: {one_line(damage[0].message)}",
            "`autoresearch-tui validate` lists every problem; `validate --repair` mends them and keeps the original.",
        )
    if history.log_exists and not is_appendable(history.source.log):
        raise UserError("The log is not in UTF-8.", "`autoresearch-tui validate --repair` converts it.")
    if history.total_runs and history.dialect != NATIVE:
        raise UserError(
            f"{history.source.log} was written by another tool ({history.dialect}), and ours would mix with it.",
            "Rename that file, then start again. The dashboard still opens it under any name.",
        )


def check_commands(spec: Rig) -> None:
    check_sandbox(spec)
    if spec.has_fresh_trees and would_redirect_users_install(spec.settings.setup or ""):
        raise UserError(
            "The set-up command would point your own Python environment at a private worktree.",
            f"Give each worktree an environment of its own: {PYTHON_RECIPE}.",
        )
    for label, command in spec.commands():
        if why := destructive(command, spec.files.project):
            raise UserError(
                f"Destructive command in the {label} command: {why}",
                f"Change it in {SESSION_FOLDER}/{'autoresearch.sh' if label == 'benchmark' else 'settings.toml'}"
                " or on the command line, then start again.",
            )


def check_commit_hooks(settings: Settings) -> None:
    if settings.commit_hooks:
        require_git(OLDEST_GIT_FOR_HOOKS, "`commit_hooks`", "Or turn it off, and run the hook in `check`.")


def check_project(spec: Rig, modes: dict[str, str]) -> None:
    settings, project = spec.settings, spec.files.project
    check_commit_hooks(settings)
    if not modes:
        raise UserError(f"No file under {project} is committed.", "Commit the project, then start again.")
    for link in settings.link:
        if spec.repository.from_root(link).startswith(("../", "/")) or not (project / link).exists():
            raise UserError(
                f"Cannot link {link}: no such path in the repository.", "Correct `link` in the settings."
            )
        inside = spec.repository.in_project(spec.repository.from_root(link))
        if inside == "." or any(path == inside or path.startswith(f"{inside}/") for path in modes):
            raise UserError(
                f"Cannot link {link}: it holds committed files, which every worktree has already.",
                "Link only ignored paths, such as data or a virtual environment.",
            )
    submodules = [path for path, mode in modes.items() if mode == SUBMODULE_MODE]
    if editable := [path for path in submodules if spec.guard.judge(f"{path}/file") is Access.ALLOWED]:
        raise UserError(
            f"The scope covers the submodule {listed(editable)}, whose edits a commit here cannot hold.",
            "List it under Off Limits in the contract, or run the session inside the submodule.",
        )
    workspace_kind(settings).check_files(settings, modes)


def check_clean(spec: SessionSpec, *, strict: bool) -> str | None:
    """Refuses uncommitted work that would be missed or overwritten; else returns a notice of it, if any."""
    repository, is_borrowed = spec.repository, not spec.has_fresh_trees
    if was_left_in_place(repository):
        return None
    status = Tree(repository, repository.root, repository.git_folder).status()
    modified = [repository.in_project(path) for path in (*status.modified, *status.submodules)]
    modified = [
        path for path in modified if not is_our_file(path) and (is_borrowed or not path.startswith("../"))
    ]
    untracked = [
        path + "/" * name.endswith("/")
        for name in status.untracked
        if not (is_our_file(path := repository.in_project(name).rstrip("/")) or is_by_product(name))
        and not any(f"{path}/".startswith(f"{link.rstrip('/')}/") for link in spec.settings.link)
        and not path.startswith("../")
    ]
    in_scope = [path for path in untracked if spec.guard.judge(path) is Access.ALLOWED]
    if (strict or is_borrowed) and (dirty := [*modified, *in_scope]):
        nested = " A nested repository must be ignored or made a submodule." * any(
            p.endswith("/") for p in dirty
        )
        other = "" if is_borrowed else " `--allow-dirty` starts from the last commit without them."
        raise UserError(
            f"Dirty tree: there are uncommitted changes in {listed(dirty)}.",
            f"Commit, stash or ignore them, then start again.{nested}{other}",
        )
    if (modified or untracked) and not is_borrowed:
        return f"Uncommitted files are left alone and not measured: {listed([*modified, *untracked])}."
    return None
