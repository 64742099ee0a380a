"""Arguments of the commands that look back on a session."""

from argparse import ArgumentParser

from autoresearch_tui.cli.options.common import WORKSPACE_SETTINGS, add_json, add_log, add_workspace

FORMATS = ("md", "tsv", "csv", "json", "html")


def sessions(parser: ArgumentParser) -> None:
    add_json(parser)


def export(parser: ArgumentParser) -> None:
    add_log(parser)
    parser.add_argument(
        "--format", choices=FORMATS, help="the kind of report (default: FILE's suffix, or md)"
    )
    parser.add_argument("--output", metavar="FILE", default="-", help="where to write it (default: stdout)")


def finalize(parser: ArgumentParser) -> None:
    parser.set_defaults(setting_flags=WORKSPACE_SETTINGS)
    add = parser.add_argument
    add("--archive", action="store_true", help="then put the session away, so that a new one can start")
    add("--dry-run", action="store_true", help="only show the groups; measure and write nothing")
    add("--no-measure", action="store_true", help="make the branches without running checks or benchmark")
    add("-y", "--yes", action="store_true", help="do not ask")
    add_json(parser)
    add_workspace(parser)
