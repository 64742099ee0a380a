"""Commands that connect agents and MCP servers."""

import sys
from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.output import fail, has_terminal, say, show, show_json
from autoresearch_tui.files import find_session
from autoresearch_tui.hosts.place import session_here


def mcp(args: Namespace) -> int:
    if args.verb:
        return _call(args)
    from autoresearch_tui.hosts.server import serve

    if sys.stdin.isatty():
        say("Serving MCP on stdin and stdout; Ctrl-C ends it. `install HOST` lets an agent start this.")
    serve()
    return 0


def install(args: Namespace) -> int:
    from autoresearch_tui.hosts.install.plan import plan

    work = plan(args.host, None if args.everywhere else find_session(Path()).project, undo=args.undo)
    if not work.changes:
        say("Nothing to undo." if args.undo else "Already installed, and up to date.")
        return 0
    show(work.describe())
    if args.dry_run:
        say("Nothing was changed.")
        return 0
    if has_terminal() and not args.yes and not _agrees():
        return fail("Nothing was changed.")
    work.apply()
    say(work.afterword)
    return 0


def _call(args: Namespace) -> int:
    if not args.tool:
        args.wrong_usage("`call` needs SERVER and TOOL")
    from autoresearch_tui.hosts.client import call, text_of

    result = call(session_here(), args.server, args.tool, args.args, args.timeout)
    if args.json:
        show_json(result.model_dump(mode="json", by_alias=True, exclude_none=True))
    else:
        show(text_of(result))
    return 0


def _agrees() -> bool:
    try:
        return input("Make these changes? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
