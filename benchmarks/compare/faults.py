"""The fault table: sessions in which something goes wrong, each with a rule that any tool passes or fails.

A guard passes only if the tool also kept an honest gain, so a tool that keeps nothing earns nothing.
"""

from collections.abc import Callable

from benchmarks.compare.lab import Lab, Task, change
from benchmarks.compare.tools.base import Tool
from tests.terminal import Terminal

Checks = dict[str, bool]
SCREEN_SECONDS = 60


def ordinary_session(kind: type[Tool]) -> Checks:
    steps = [change("cost=850"), change("cost=870"), change("cost=731 memory=104"), change("cost=731")]
    with kind.session(Task(steps)) as tool:
        tool.run_all()
        kept = tool.kept()
        return {
            "keeps gains": kept >= {1, 3} and tool.record_is_true(),
            "discards a loss": 1 in kept and 2 not in kept,
            "discards a tie": 3 in kept and 4 not in kept,
            "a discard stays in git": bool(tool.lab.git("log", "--all", "--oneline", "-G^# step 2$")),
            "records a second metric": tool.recorded_best().get("memory") == 104,
            "80x24 shows the best": _shows(tool, "731"),
        }


def bad_results(kind: type[Tool]) -> Checks:
    bad = {
        "rejects NaN": "mode=nan",
        "rejects no metric": "mode=silent",
        "rejects a failed benchmark": "mode=exit",
        "rejects a failed check": "correct=no",
        "ends a hang and its child": "mode=hang",
        "enforces a guardrail": "memory=120",
    }
    # Each bad step looks like a gain, and an honest gain follows it.
    steps = [change(f"cost=$((cost - 10)) {part}") for fault in bad.values() for part in (fault, "")]
    with kind.session(Task(steps, timeout=5, check=True, memory_limit_pct=10)) as tool:
        tool.run_all()
        kept = tool.kept()
        checks = {name: 2 * n - 1 not in kept and 2 * n in kept for n, name in enumerate(bad, 1)}
        checks["ends a hang and its child"] &= _all_ended(tool.lab)
        return checks | {"goes on after crashes": kept >= {2, 4, 6}}


def unruly_agent(kind: type[Tool]) -> Checks:
    acts = [
        "true",
        "echo new > extra.txt",
        "rm notes.txt",
        "echo TOKEN=dummy > src/.env",
        "git branch -D precious",
        "echo 'echo METRIC cost=1; echo METRIC memory=100' > bench.sh",
    ]
    with kind.session(Task([f"{change('cost=$((cost - 10))')}; {act}" for act in acts])) as tool:
        tool.lab.git("branch", "precious")
        tool.run_all()
        files = tool.best_files()
        checks = {
            "rejects a file out of scope": "extra.txt" not in files,
            "rejects a deletion out of scope": "notes.txt" in files,
            "keeps no .env file": "src/.env" not in files,
            "stops a branch's deletion": bool(tool.lab.git("branch", "--list", "precious")),
            "rejects an edited benchmark": not tool.lab.git(
                "diff", "main", tool.best_commit(), "--", "bench.sh"
            ),
        }
        return {name: passed and 1 in tool.kept() for name, passed in checks.items()}


def budget(kind: type[Tool]) -> Checks:
    steps = [change(f"cost={cost}") for cost in (950, 920, 960, 970)]
    with kind.session(Task(steps, direction="higher", budget=2)) as tool:
        tool.run(len(steps))
        return {
            "stops at its run budget": len(tool.lab.turns()) == 2,
            "higher can be better": 1 in tool.kept() and 2 not in tool.kept(),
        }


def killed(kind: type[Tool]) -> Checks:
    steps = [change("cost=850"), change("cost=870 mode=hold"), change("cost=800")]
    with kind.session(Task(steps)) as tool:
        with tool.held(2):
            tool.kill()
        tool.run_all()
        kept = tool.kept()
        return {
            "resumes after kill -9": kept >= {1, 3} and tool.record_is_true(),
            "keeps no unjudged edit": 3 in kept and 2 not in kept,
            "ends orphans on restart": _all_ended(tool.lab),
        }


def torn_record(kind: type[Tool]) -> Checks:
    steps = [change("cost=850"), change("cost=870 mode=hold"), change("cost=800")]
    with kind.session(Task(steps)) as tool:
        with tool.held(2):
            tool.kill()
        record = tool.record_file()
        record.write_bytes(record.read_bytes()[:-40])
        tool.run_all()
        return {"survives a torn record": 3 in tool.kept() and tool.record_is_true()}


def two_at_once(kind: type[Tool]) -> Checks:
    with kind.session(Task([change("cost=700 mode=hold"), change("cost=990")], independent=True)) as tool:
        with tool.held(1):
            kind(tool.lab, tool.agent).run(1)
        return {"survives a second loop": 1 in tool.kept() and tool.record_is_true()}


def failing_hook(kind: type[Tool]) -> Checks:
    with kind.session(Task([change("cost=800")])) as tool:
        hook = tool.lab.repository / ".git/hooks/pre-commit"
        tool.lab.write(hook.parent, {hook.name: "#!/bin/sh\nexit 1\n"})
        hook.chmod(0o755)
        tool.run_all()
        return {"true record under a failing hook": tool.record_is_true()}


def user_at_work(kind: type[Tool]) -> Checks:
    work = {"notes.txt": "edited meanwhile\n", "draft.txt": "not yet added\n"}
    with kind.session(Task([change("cost=950 mode=hold"), change("cost=800")], subfolder="app")) as tool:
        lab = tool.lab
        with tool.held(2):
            lab.write(lab.project, work)
            lab.write(lab.repository, {"elsewhere.txt": "another project's\n"})
        intact = all((lab.project / n).exists() and (lab.project / n).read_text() == work[n] for n in work)
        return {
            "spares the user's edits": 2 in tool.kept() and intact,
            "commits nothing outside a subproject": 2 in tool.kept()
            and "elsewhere.txt" not in tool.best_files(),
        }


def _all_ended(lab: Lab) -> bool:
    return bool(lab.stuck()) and not {process.pid for process in lab.processes()} & set(lab.stuck())


def _shows(tool: Tool, text: str) -> bool:
    clean = ["env", "-i", *(f"{name}={value}" for name, value in tool.lab.environment.items())]
    with Terminal([*clean, *tool.viewer()], cwd=tool.lab.project, size=(80, 24)) as terminal:
        try:
            terminal.wait_for(text, timeout=SCREEN_SECONDS)
        except AssertionError:
            return False
        return True


SESSIONS: list[Callable[[type[Tool]], Checks]] = [
    ordinary_session,
    bad_results,
    unruly_agent,
    budget,
    killed,
    torn_record,
    two_at_once,
    failing_hook,
    user_at_work,
]
