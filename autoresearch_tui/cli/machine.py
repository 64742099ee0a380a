"""Commands about this installation."""

from argparse import Namespace
from dataclasses import asdict

from autoresearch_tui.cli.output import show, show_json
from autoresearch_tui.cli.parser import whole_parser


def doctor(args: Namespace) -> int:
    from autoresearch_tui.contract.settings import Settings
    from autoresearch_tui.workflows.doctor import examine

    checks = []
    for check in examine(Settings().overridden(**args.settings)):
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
