"""The entry point, and the one place where errors become exit codes."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from autoresearch_tui.cli.output import fail, say
from autoresearch_tui.cli.parser import parse
from autoresearch_tui.errors import OUT_OF_MEMORY, UserError, cure_for
from autoresearch_tui.files import find_session
from autoresearch_tui.redaction import learn_secrets

# Inherited from a git hook or alias, these would point every git command at the wrong tree.
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# These go on with a session. The others change nothing unasked, and say how to restore it.
_RESTORING = ("start", "ralph", "experiment", "security", "sync")


def main(argv: Sequence[str] | None = None) -> int:
    for name in _GIT_LOCATIONS:
        os.environ.pop(name, None)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    command, args = parse(sys.argv[1:] if argv is None else argv)
    try:
        if args.directory:
            _enter(args.directory)
        learn_secrets([Path(), find_session(Path()).project])
        if command.name in _RESTORING:
            _restore()
        module, function = command.handler.split(":")
        code: int = getattr(import_module(f"autoresearch_tui.cli.{module}"), function)(args)
        sys.stdout.flush()
    except UserError as error:
        return fail(error.problem, error.cure)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except MemoryError:
        return fail(*OUT_OF_MEMORY)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            return fail(*OUT_OF_MEMORY)
        place = f"{error.filename}: " if error.filename else ""
        return fail(f"{place}{error.strerror or error}.", f"{cure_for(error)}, then try again.")
    except KeyboardInterrupt:
        return fail("Interrupted.")
    return code


def _restore() -> None:
    from autoresearch_tui.workflows.restore import restore_sessions

    restore_sessions(find_session(Path()), say)


def _enter(directory: str) -> None:
    try:
        os.chdir(os.path.expanduser(directory))  # noqa: PTH111
    except OSError as error:
        raise UserError(
            f"Cannot enter {directory}: {error.strerror}.", "Give -C an existing folder."
        ) from error
