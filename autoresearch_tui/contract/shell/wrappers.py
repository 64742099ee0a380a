"""Commands that run other commands: sudo, env, xargs, find -exec, bash -c and their kin."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from autoresearch_tui.contract.shell.words import UNKNOWN, Arguments

SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "source", ".")

# For each prefix: its options that take a value, and how many operands come before the command.
_PREFIXES = {
    "sudo": ("-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir --prompt", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C -S -P --unset --chdir --split-string", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n --class --classdata", 0),
    "time": ("-f -o --format --output", 0),
    "stdbuf": ("-i -o -e", 0),
    "exec": ("-a", 0),
    "caffeinate": ("-t -w", 0),
    "timeout": ("-k -s --kill-after --signal", 1),
    "flock": ("-w -E --timeout", 1),
    **dict.fromkeys(("taskset", "chrt"), ("", 1)),
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "coproc", "!"), ("", 0)),
}
_RUNNERS = {("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("pdm", "run"), ("bundle", "exec")}
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_FILTER = re.compile(r"-(?:i?name|i?path|i?regex|i?wholename|empty|size|newer\w*|[acm](?:time|min))")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class Inner(NamedTuple):
    """What a wrapper runs: a list of words, or a script with its positional parameters."""

    words: Sequence[str] = ()
    script: str | None = None
    folder: str = "."


def inner_commands(name: str, args: Sequence[str], stdin: str) -> list[Inner]:
    if name in _PREFIXES:
        return _after_prefix(name, args)
    if name in SHELLS:
        return _shell(args, stdin)
    if (name, *args[:1]) in _RUNNERS:
        return [Inner(Arguments(args[1:], "--with --python -p --project", options_first=True).operands)]
    match name:
        case "su":
            return [Inner(script=script) for script in Arguments(args, "-c --command").values("-c --command")]
        case "watch":
            return [Inner(script=" ".join(Arguments(args, "-n --interval", options_first=True).operands))]
        case "trap":
            return [Inner(script=script) for script in Arguments(args).operands[:1]]
        case "hyperfine":
            hooks = "-p -s -c --prepare --setup --cleanup --conclude"
            arguments = Arguments(args, hooks)
            return [Inner(script=script) for script in (*arguments.values(hooks), *arguments.operands)]
        case "xargs":
            return _xargs(args, stdin)
        case "find":
            return _find_actions(args)
        case "git":
            return _run_by_git(args)
    return []


def found_paths(args: Sequence[str]) -> list[str]:
    """What `find` with these arguments may list. With a filter that is only some of what a folder holds."""
    roots = []
    for word in args:
        if word in ("-H", "-L", "-P"):
            continue
        if word.startswith(("-", "(", "!")):
            break
        roots.append(word)
    tests = list(pairwise([*args, ""]))
    filtered = any(_FIND_FILTER.fullmatch(test) and value != "*" for test, value in tests)
    names = [value.replace("*", UNKNOWN) for test, value in tests if test == "-name" and value != "*"]
    if {"!", "-not", "-prune"} & set(args):
        names = []
    return [
        posixpath.join(root, name)
        for root in roots or ["."]
        for name in names or [UNKNOWN if filtered else "*"]
    ]


def git_arguments(args: Sequence[str]) -> Arguments:
    """Git's own options; the operands are the subcommand and its arguments."""
    return Arguments(args, "-C -c --git-dir --work-tree --namespace --config-env", options_first=True)


def _after_prefix(name: str, args: Sequence[str]) -> list[Inner]:
    valued, skipped = _PREFIXES[name]
    arguments = Arguments(args, valued, options_first=True)
    words = arguments.operands[skipped:]
    if name == "command" and arguments.has("-v -V"):
        return []
    if name == "flock" and words[:1] == ["-c"]:
        return [Inner(script=" ".join(words[1:]))]
    if name == "env" and (split := arguments.values("-S --split-string")):
        return [Inner(script=f"{split[0]} {shlex.join(words)}")]
    while words and (_ASSIGNMENT.match(words[0]) or words[0] == "-"):
        words = words[1:]
    folders = arguments.values({"env": "-C --chdir", "sudo": "-D --chdir"}.get(name, ""))
    return [Inner(words, folder=folders[-1] if folders else ".")]


def _shell(args: Sequence[str], stdin: str) -> list[Inner]:
    args = ["-" + word[1:] if word.startswith("+") else word for word in args]
    arguments = Arguments(args, "-o -O --rcfile --init-file", options_first=True)
    first, *parameters = arguments.operands or ["-"]
    if arguments.has("-n"):
        return []
    if arguments.has("-c"):
        return [Inner(parameters, script=first)]
    return [Inner(script=stdin)] if arguments.has("-s") or first in ("-", "/dev/stdin") else []


def _xargs(args: Sequence[str], stdin: str) -> list[Inner]:
    valued = "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"
    arguments = Arguments(args, valued, options_first=True)
    if marks := arguments.values("-I -i --replace"):
        mark = marks[0] or "{}"
        return [Inner([word.replace(mark, item) for word in arguments.operands]) for item in stdin.split()]
    return [Inner([*arguments.operands, *stdin.split()])] if arguments.operands else []


def _find_actions(args: Sequence[str]) -> list[Inner]:
    paths = found_paths(args)
    commands = [Inner(["rm", "-r", "--", *paths])] if "-delete" in args else []
    rest = iter(args)
    for word in rest:
        if word in _FIND_ACTIONS:
            action = []
            while (part := next(rest, ";")) not in (";", "+"):
                action.append(part)
            if action[:1] == ["rm"]:  # find does the descending.
                action.insert(1, "-r")
            commands += [Inner([part.replace("{}", path) for part in action]) for path in paths]
    return commands


def _run_by_git(args: Sequence[str]) -> list[Inner]:
    arguments = git_arguments(args)
    subcommand, *rest = arguments.operands or [""]
    for setting in arguments.values("-c"):
        key, _, alias = setting.partition("=")
        if key.lower() == f"alias.{subcommand.lower()}":
            expanded = alias[1:] if alias.startswith("!") else f"git {alias}"
            return [Inner(script=f"{expanded} {shlex.join(rest)}")]
    if subcommand == "rebase":
        return [Inner(script=script) for script in Arguments(rest, "-x --exec").values("-x --exec")]
    action, *command = Arguments(rest, options_first=True).operands or [""]
    if (subcommand, action) in (("submodule", "foreach"), ("bisect", "run")):
        command = Arguments(command, options_first=True).operands
        return [Inner(script=command[0]) if len(command) == 1 else Inner(command)]
    return []
