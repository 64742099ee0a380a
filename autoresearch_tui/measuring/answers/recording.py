"""Records the calls that the project's own commands make into the scope, and sorts them into inputs."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from autoresearch_tui.measuring.answers.calls import Input, Step, Value, contents, kind_of, parts, refs
from autoresearch_tui.measuring.profile.folder import hooked

PROBES = Path(__file__).with_name("probes")
TREE = "/<tree>"
"""Stands for the folder of whichever side a path is used on."""
_LONGEST_INPUT = 40

Run = Callable[[Path, str, Mapping[str, str]], object]
"""Runs a command in a folder, with these variables added."""


class Runtime(BaseModel):
    """How the project runs one language, and what it called."""

    command: list[str]
    paths: list[str]
    """Where Python looks for modules."""
    needs: list[str]
    version: str = ""
    inputs: list[Input] = []
    seconds: list[float] = []
    """What each input took."""

    @property
    def modules(self) -> set[str]:
        return {step["on"]["v"] for steps in self.inputs for step in steps if kind_of(step["on"]) == "module"}


def recordings(
    root: Path, commands: Iterable[str], run: Run, levels: Mapping[str, int]
) -> list[tuple[str, list[Value]]]:
    """Each process's language and lines, the largest first. Its first line is a `Runtime`, and the rest are steps."""
    with tempfile.TemporaryDirectory(prefix="autoresearch-calls-", ignore_cleanup_errors=True) as name:
        root = root.resolve()
        scratch = Path(name).resolve()
        shutil.copy(PROBES / "python_probe.py", scratch / "sitecustomize.py")
        shutil.copy(PROBES / "node_probe.cjs", scratch / "node.cjs")
        shutil.copy(PROBES / "node_loader.mjs", scratch)
        (scratch / "job.json").write_text(json.dumps({"root": str(root), "levels": levels}))
        for command in commands:
            run(root, *hooked(command, scratch))
        paths = sorted(scratch.glob("*.calls"), key=lambda path: -path.stat().st_size)
        return [
            (path.name.partition("-")[0], lines) for path in paths if (lines := list(json_lines(path, root)))
        ]


def record(root: Path, commands: Iterable[str], run: Run, levels: Mapping[str, int]) -> dict[str, Runtime]:
    """By language. `levels` has 2 for each file in scope, 1 for other code, and 0 for tests and benchmarks."""
    found: dict[str, Runtime] = {}
    seen = set()
    for language, lines in recordings(root, commands, run, levels):
        runtime = found.setdefault(language, Runtime(**lines[0]))
        runtime.paths = list(dict.fromkeys([*runtime.paths, *lines[0]["paths"]]))
        for steps in _sequences(lines[1:]):
            tidy = _tidied(steps)
            if any(step["enters"] for step in steps) and (text := json.dumps(tidy)) not in seen:
                seen.add(text)
                runtime.inputs.append(tidy)
                runtime.seconds.append(sum(step["seconds"] for step in steps))
    return {language: runtime for language, runtime in found.items() if runtime.inputs}


def json_lines(path: Path, root: Path) -> Iterator[Value]:
    """Up to where a probe was ended."""
    with suppress(OSError, ValueError, RecursionError), path.open(encoding="utf-8") as file:
        for line in file:
            yield json.loads(line.replace(str(root), TREE))


def _sequences(steps: list[Step]) -> list[Input]:
    """Steps that share an object are one input."""
    inputs: dict[int, Input] = {}

    def inlined(value: Value, depth: int = 0) -> Value:
        """A list may hold more newly made objects than an input may have steps."""
        if kind_of(value) == "ref" and depth > 1 and len(made := inputs.get(value["v"], [])) == 1:
            if made[0]["how"] == "new":
                return {"$": "new", "v": made[0]["args"], "on": made[0]["on"], "name": made[0]["name"]}
        elif isinstance(inside := contents(value), list):
            inside = [inlined(item, depth + 1) for item in inside]
            return {**value, "v": inside} if isinstance(value, dict) else inside
        return value

    for step in steps:
        if (needs := refs(step)) and len(step["args"]):
            step["args"] = inlined(step["args"])
            needs = refs(step)
        if needs <= inputs.keys():
            earlier = {each["id"]: each for number in needs for each in inputs[number]}
            if len(earlier) < _LONGEST_INPUT:
                together = [*(earlier[number] for number in sorted(earlier)), step]
                inputs.update({each["id"]: together for each in together})
    return list({id(each): each for each in inputs.values()}.values())


def _tidied(steps: Input) -> Input:
    """Numbered from 0, and without what differs between two recordings of the same calls."""
    numbers = {step["id"]: number for number, step in enumerate(steps)}
    kept = [{key: step.get(key) for key in ("how", "on", "name", "args", "raised")} for step in steps]
    tidy: Input = json.loads(json.dumps(kept))
    for number, step in enumerate(tidy):
        step["id"] = number
        for value in parts([step["on"], step["args"]]) if refs(steps[number]) else ():
            if kind_of(value) == "ref":
                value["v"] = numbers[value["v"]]
    return tidy
