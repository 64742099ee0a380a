"""Turns a command, or some files, into a METRIC line. It fails rather than print a number that it doubts.

`autoresearch-tui plan` copies this into the session, where it is sealed with the benchmark.
It needs only Python 3.9. Usage: measure.py HOW NAME [options] [-- COMMAND...]
"""

from __future__ import annotations

import argparse
import math
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

# These lie beside this script.
from server_latency import p95_milliseconds  # type: ignore[import-not-found]
from text_measures import code_lines, reading_ease  # type: ignore[import-not-found]

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_SECONDS = {"ps": 1e-12, "ns": 1e-9, "µs": 1e-6, "us": 1e-6, "ms": 1e-3, "s": 1.0}
_COMBINE: dict[str, Callable[[Sequence[float]], float]] = {
    "last": lambda values: values[-1],
    "sum": math.fsum,
    "max": max,
}


def refuse(why: str) -> NoReturn:
    sys.exit(f"No measurement: {why}")


def tracked(pathspecs: Sequence[str]) -> list[str]:
    listing = subprocess.run(["git", "ls-files", "-z", "--", *pathspecs], stdout=subprocess.PIPE, check=False)
    paths = [os.fsdecode(path) for path in listing.stdout.split(b"\0") if path]
    if listing.returncode or not (present := [path for path in paths if Path(path).is_file()]):
        refuse(f"no committed file matches {' '.join(pathspecs)}.")
    return present


def texts(args: argparse.Namespace) -> dict[str, str]:
    return {path: Path(path).read_text("utf-8-sig", errors="replace") for path in tracked(args.files)}


def run(args: argparse.Namespace) -> tuple[str, int, float]:
    """The command's output, exit code and, if it is timed, seconds."""
    files = [f"./{path}" for path in tracked(args.files)] if args.files else []
    began = time.perf_counter()
    try:
        child = subprocess.Popen([*args.command, *files], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        refuse(f"cannot run {args.command[0]}: {error.strerror}.")
    assert child.stdout is not None
    lines = []
    # What is timed must not wait for its lines to be passed on.
    is_timed = args.how == "time"
    held = child.communicate()[0] if is_timed else b""
    seconds = time.perf_counter() - began
    for raw in held.splitlines() if is_timed else child.stdout:
        lines.append(_ESCAPES.sub("", raw.decode(errors="replace")).rstrip("\r\n"))
        # Behind a bar, a METRIC line from the code under test is only text.
        sys.stdout.buffer.write(f"| {lines[-1]}\n".encode())
        sys.stdout.buffer.flush()
    code, output = child.wait(), "\n".join(lines)
    if code not in args.exits:
        refuse(f"{args.command[0]} ended with exit code {code}.")
    if args.unless and (fault := re.search(args.unless, output, re.MULTILINE)):
        refuse(f"the tool did not see everything. It said: {fault[0][:200]}")
    return output, code, seconds


def wall_time(args: argparse.Namespace) -> float:
    return statistics.median(run(args)[2] for _ in range(args.repeat))


def memory(args: argparse.Namespace) -> float:
    """Megabytes of the largest process."""
    run(args)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def count(args: argparse.Namespace) -> float:
    """A linter's findings. None, from a tool that failed, is no clean bill of health."""
    output, code, _ = run(args)
    matches = list(re.finditer(args.pattern, output, re.MULTILINE))
    found = sum(int(match[1]) if match.re.groups else 1 for match in matches)
    if code and not found:
        refuse(f"{args.command[0]} ended with exit code {code} and listed no findings.")
    return found


def read(args: argparse.Namespace) -> float:
    """The pattern's first group is the number. A second is its unit of time."""
    values, output = [], run(args)[0]
    for match in re.finditer(args.pattern, output, re.MULTILINE):
        try:
            values.append(
                float(match[1].replace(",", "")) * (_SECONDS[match[2]] if match.re.groups > 1 else 1)
            )
        except ValueError:
            refuse(f"{match[1]!r} is not a number.")
    if not values:
        refuse(f"the output has nothing like {args.pattern}")
    label = output[match.start() : match.start(1)].strip()
    if re.fullmatch(r"[^\W\d].*[:=]", label):  # An earlier number must not stand in for a last `loss: null`.
        later = re.findall(rf"(?<![\w./-]){re.escape(label)}[ \t]*(\S*)", output[match.end() :])
        if later and not re.match(r"[\"'\[(]*[+-]?\.?\d", later[-1]):
            refuse(f"the last {label} {later[-1]!r} is not a number.")
    return _COMBINE[args.combine](values)


def size(args: argparse.Namespace) -> float:
    """Bytes in these files and folders, without source maps."""
    places = [Path(place) for place in args.command]
    files = [path for place in places for path in (place, *place.rglob("*")) if path.is_file()]
    total = sum(path.stat().st_size for path in files if path.suffix != ".map")
    if not total or not all(place.exists() for place in places):
        refuse(f"the build left nothing at {' '.join(args.command)}.")
    return total


def occurrences(args: argparse.Namespace) -> float:
    return sum(len(re.findall(args.pattern, text, re.MULTILINE)) for text in texts(args).values())


def lines(args: argparse.Namespace) -> float:
    try:
        return sum(code_lines(path, text) for path, text in texts(args).items())
    except SyntaxError as error:
        refuse(f"{error.filename} is not valid Python: {error.msg}.")


def readability(args: argparse.Namespace) -> float:
    ease = reading_ease("\n\n".join(texts(args).values()))
    return refuse("the files hold no prose.") if ease is None else float(ease)


def latency(args: argparse.Namespace) -> float:
    try:
        return float(p95_milliseconds(args.command, args.url))
    except OSError as error:
        refuse(str(error))


def main() -> None:
    with_command = {"time": wall_time, "memory": memory, "count": count, "read": read, "latency": latency}
    ways = {
        **with_command,
        "size": size,
        "occurrences": occurrences,
        "lines": lines,
        "readability": readability,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("how", choices=ways)
    add("name", help="of the metric")
    add("--files", nargs="+", default=[], help="git pathspecs: the files to read, or to give the command")
    add("--pattern", help="a regular expression: what to count or read")
    add("--unless", help="a regular expression that makes the run a failure")
    add("--exits", nargs="+", type=int, default=[0], help="the exit codes of a command that has worked")
    add("--combine", choices=_COMBINE, default="last", help="how several numbers become one")
    add("--times", type=float, default=1, help="multiplies the result")
    add("--repeat", type=int, default=1, help="takes the median of so many timings")
    add("--url", help="what to ask the server for; PORT stands for a free port")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:split])
    args.command = words[split + 1 :]
    if args.how in with_command and not args.command:
        parser.error("the command goes after --")
    value = ways[args.how](args) * args.times
    if not math.isfinite(value):
        refuse(f"the result is {value}.")
    print(f"METRIC {args.name}={value:.12g}")


if __name__ == "__main__":
    main()
