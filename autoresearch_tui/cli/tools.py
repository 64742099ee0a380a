"""The commands for agents and scripts, and those about this installation. Each imports only what it needs."""

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from autoresearch_tui.cli.output import agrees, fail, has_terminal, say, show, show_json
from autoresearch_tui.cli.parser import whole_parser
from autoresearch_tui.files import decode_typed, find_session


def parse_metrics(args: Namespace) -> int:
    from autoresearch_tui.readings import metrics

    output = sys.stdin.buffer.read() if args.file == "-" else Path(args.file).read_bytes()
    text, readings = decode_typed(output), []
    problem = f"No line of the form `METRIC {args.metric or 'name'}=number` was found."
    if args.format == "auto":
        try:
            readings = metrics.parse_any(text, args.metric, say)
        except metrics.MetricError as error:
            problem = str(error)
    else:
        readings = [r for r in metrics.parse_metrics(text) if args.metric in (None, r.name)]
    show_json([asdict(reading) for reading in readings])
    if not readings:
        say(problem)
    return 0 if readings else 1


def decide(args: Namespace) -> int:
    from autoresearch_tui.referee.decide import decide

    decision = decide(
        args.direction,
        args.candidate,
        args.best,
        args.min_effect_size_pct,
        args.noise_floor_pct,
        args.tests_failed,
        args.noisy,
    )
    show_json(decision)
    return 0 if decision["action"] in ("baseline", "keep") else 1


def experiment(args: Namespace) -> int:
    from autoresearch_tui.cli.headless import run_job
    from autoresearch_tui.loop.checkout import CheckoutExperiment

    answer = run_job(CheckoutExperiment(find_session(Path()), args.message))
    if args.json:
        show_json(answer)
    else:
        heading = f"Run {answer['run']}, {answer['action']}. " if answer["run"] else ""
        notes = answer.get("notes")
        extras = [answer.get("flag"), answer.get("error")]
        extras += [f"Note from the user: {note}" for note in notes] if isinstance(notes, list) else []
        show("\n".join([f"{heading}{answer['reason']}", *(str(extra) for extra in extras if extra)]))
    return 0 if answer["run"] else 1


def context(_: Namespace) -> int:
    from autoresearch_tui.loop.chat import chat_context

    if text := chat_context(find_session(Path())):
        show(text.rstrip())
    return 0


def try_files(args: Namespace) -> int:
    from autoresearch_tui.loop.agent.try_channel import Want, ask

    answer = ask(Want.ANSWERS if args.answers else Want.MEASURE)
    if args.json:
        show_json(answer)
    else:
        show(answer["summary"])
    return 1 if answer["error"] else 0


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

    project = None if args.everywhere else find_session(Path()).project
    work = plan(args.host, project, undo=args.undo, guard_only=args.guard_only)
    if not work.changes:
        say("Nothing to undo." if args.undo else "Already installed, and up to date.")
        return 0
    show(work.describe())
    if args.dry_run:
        say("Nothing was changed.")
        return 0
    if has_terminal() and not args.yes and not agrees("Make these changes?"):
        return fail("Nothing was changed.")
    work.apply()
    say(work.afterword)
    return 0


def _call(args: Namespace) -> int:
    if not args.tool:
        args.wrong_usage("`call` needs SERVER and TOOL")
    from autoresearch_tui.hosts.client import call, text_of
    from autoresearch_tui.hosts.place import session_here

    result = call(session_here(), args.server, args.tool, args.args, args.timeout)
    if args.json:
        show_json(result.model_dump(mode="json", by_alias=True, exclude_none=True))
    else:
        show(text_of(result))
    return 0


def doctor(args: Namespace) -> int:
    from autoresearch_tui.contract.settings import Settings
    from autoresearch_tui.workflows.doctor import examine

    checks = []
    for check in examine(Settings().overridden(**args.settings), notify=args.notify):
        checks.append(check)
        if not args.json:
            show(
                f"{check.state:<8} {check.name:<10} {check.found}"
                + f"\n{'':<19} {check.cure}" * bool(check.cure)
            )
    if args.json:
        show_json([asdict(check) for check in checks])
    return int(any(check.state == "problem" for check in checks))


def completion(args: Namespace) -> int:
    import shtab

    parser, paths = whole_parser()
    for action in paths:
        vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
    print(shtab.complete(parser, args.shell))
    return 0
