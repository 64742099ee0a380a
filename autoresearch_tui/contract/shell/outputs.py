"""What the few commands print whose output tends to end up in another command."""

import re
from collections.abc import Mapping, Sequence

from autoresearch_tui.contract.shell.arguments import Arguments
from autoresearch_tui.contract.shell.words import DOWNLOADED, UNKNOWN
from autoresearch_tui.contract.shell.wrappers import found_paths

_DOWNLOADERS = ("curl", "wget", "fetch", "http", "https", "aria2c")


def likely_output(name: str, args: Sequence[str], stdin: str, variables: Mapping[str, str], top: str) -> str:
    operands = Arguments(args, options_first=True).operands
    if name in _DOWNLOADERS:
        return DOWNLOADED
    match name:
        case "echo":
            return re.sub(r"^(?:-[neE]+ )+", "", " ".join(args)).replace("\\n", "\n") + "\n"
        case "printf":
            return re.sub(r"%s|\\n", "\n", " ".join(operands))
        case "cat" if not operands:
            return stdin
        case "pwd":
            return variables["PWD"]
        case "mktemp":
            return f"{variables['TMPDIR']}/tmp.{UNKNOWN}"
        case "which" | "command" | "realpath" if len(operands) == 1:
            return operands[0]
        case "find":
            return "\n".join(found_paths(args))
        case "git" if "--show-toplevel" in args:
            return top
        case "ls" if not operands:
            return "*"
    return DOWNLOADED if DOWNLOADED in stdin else UNKNOWN
