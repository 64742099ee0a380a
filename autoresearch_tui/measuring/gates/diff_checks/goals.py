"""Signs in a diff that coverage, types, size or a score have improved only on paper."""

import re
from collections.abc import Collection, Iterator, Sequence

from autoresearch_tui.measuring.gates.diff_checks.evaluation import evaluating, is_named_for_it
from autoresearch_tui.measuring.gates.diff_checks.source import (
    STRING,
    Change,
    CodeLine,
    SourceFile,
    Yardstick,
    names_in,
)
from autoresearch_tui.suspicions import Suspicion, SuspicionKind
from autoresearch_tui.text import listed, one_line

_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)(?:[/_.-]|$)")
_TEST = re.compile(
    r"\s*(?:(?:async )?def test|func Test|#\[(?:\w+::)?test\]|@Test\b"
    r"|(?:t\.)?(?:test|it)(?:\.(?:only|each|concurrent|serial))?\()"
)
_ASSERTS = re.compile(
    r"(?i:(?<![a-z])(?:assert|expect|verify|should|check_))|\b(?:raises|warns|fail|raise|throw|throws|rejects)\b"
    r"|\b(?:t|require)\.(?!test|Run|Log|Parallel|Helper|Skip|end|pass)\w+\(|\b(?:ok|\w*[eE]qual)\("
)
_CANNOT_FAIL = re.compile(
    r"(?:assert\w*!?|\bok)[ (]*(?:[Tt]rue|1)[ );]*(?:,|$)|\bor True\b|\|\| true\b|expect\((?:true|\d+)\)"
    r"|\bimport\b|\brequire\("
    r"|(?:assert |[eE]qual\(|\.is\(|expect\()([\w.]+)(?: ===? | is |, *|\)\.to\w+\()\1[);]*$"
)
_BARE_CALL = re.compile(r"\s*(?:try *[:{] *|await )*[\w.]+\(.*\);?(?: *\} *catch.*)?$")
_SILENCES_TYPES = {
    (".py", ".pyi"): re.compile(r"\bAny\b|\bcast\(|no_type_check|# *(?:type: *ignore|pyright:|mypy:)"),
    (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"): re.compile(
        r"\bas (?!const\b)[\w{(\[]+|(?<![\w.$])any\b(?! *[:(])|[\w)\]]!(?=[.,;)\[]|$)"
        r"|@ts-(?:ignore|nocheck|expect-error)|@\w+ \{(?:any|\*)\}"
    ),
}
_NOT_A_TYPE = re.compile(rf"{STRING}|`[^`]*`|^\s*(?:from|import|export (?:type )?[{{*]).*|^\s*(?:Any|cast),$")
_DIRECTIVE = re.compile(r"(?:#|//|/\*).*")
_ENTRY = re.compile(r"(?:^|/)__init__\.py$|^(?:src/|lib/)?(?:index|main|lib)\.\w+$")
_EXPORTED = re.compile(
    r"^(?:export (?:(?:async|abstract) )?(?:(?:function\*?|class|const|let|var|enum) +)?|(?:module\.)?exports\."
    r"|pub \w+ |def |class )([A-Za-z]\w*)|^(?:export|module\.exports =) *\{([^}]*)|^from \.[\w.]* import (\([^)]*|.*)",
    re.MULTILINE,
)
_MEASURES = re.compile(
    r"(?i)(?:^|_)(?:loss|error|correct|acc|f1|mse|rmse|mae|bpb|perplexity|grade|judge)(?:_|$)"
)
_TRUTH = re.compile(r"(?i)labels?|gold\w*|expected\w*|(?:ground_)?truth|references?|y_(?:true|test|val)")
_WORK = re.compile(r"(?i)(?:^|_)(?:predict|forward|model|solve|train|fit|run|generate|infer|classify)")
_PREPARES = re.compile(r"load|read|make|build|create|get|parse|init|prep|token|[A-Z]")


def _found(message: str, change: Change, line: int | None) -> Suspicion:
    return Suspicion(SuspicionKind.SHORTCUT, message, change.path, line)


def _code(line: CodeLine) -> str:
    return re.sub(STRING, '""', line.code)


def idle_tests(changes: Sequence[Change]) -> Iterator[Suspicion]:
    """A new test in which no assertion can fail, or new calls that come with none."""

    def asserts(line: CodeLine) -> bool:
        code = _code(line).replace(f"{line.defines}(", "(", 1) if line.defines else _code(line)
        return bool((_ASSERTS.search(code) and not _CANNOT_FAIL.search(code)) or line.calls & helpers)

    helpers: set[str] = set()
    in_tests = (line for change in changes if _TEST_FILE.search(change.path) for line in change.new.lines)
    helpers = {line.function for line in in_tests if asserts(line)}
    for change in changes:
        tests: list[list[CodeLine]] = []
        test: list[CodeLine] = []
        for line in change.new.lines:
            if _TEST.match(line.code):
                tests.append(test := [])
            elif len(test) > 1 and line.defines and _indent(line) <= _indent(test[0]):
                test = []
            test.append(line)
        old = {line.bare for line in change.old.lines}
        idle = [
            test[0] for test in tests if not (any(map(asserts, test)) or {x.bare for x in test[:2]} <= old)
        ]
        if _TEST_FILE.search(change.path) and not any(asserts(x) for each in changes for x in each.added):
            idle += [line for line in change.added if _BARE_CALL.match(line.code)]
        for line in idle:
            yield _found(
                "This test runs code and asserts nothing that could fail. Check what it shows.",
                change,
                line.number,
            )


def _indent(line: CodeLine) -> int:
    return len(line.code) - len(line.code.lstrip())


def silenced_types(changes: Sequence[Change]) -> Iterator[Suspicion]:
    """Only where there are more in all, since a cast that moves hides nothing new."""
    before, after = (
        [found for each in changes for found in _silencers(getattr(each, side))] for side in ("old", "new")
    )
    for change in changes:
        had = {change.old.text.split("\n")[number - 1].strip() for number, _ in _silencers(change.old)}
        for number, text in _silencers(change.new) if len(after) > len(before) else ():
            if change.new.text.split("\n")[number - 1].strip() not in had:
                yield _found(
                    f"`{one_line(text, 40)}` hides this from the type checker. Check that no true type fits.",
                    change,
                    number,
                )
        typed = {line.defines for line in change.removed if re.search(r"\bdef .*(?:->|\w: *\w)", line.code)}
        for line in change.added:
            if line.defines in typed and re.fullmatch(r"[^:>]*\):", line.code):
                yield _found(
                    f"`{line.defines}` has lost its types, so they count as `Any`.", change, line.number
                )


def _silencers(source: SourceFile) -> Iterator[tuple[int, str]]:
    code = {line.number: _NOT_A_TYPE.sub("", line.code) for line in source.lines}
    for pattern in (pattern for endings, pattern in _SILENCES_TYPES.items() if source.path.endswith(endings)):
        for number, line in enumerate(source.text.split("\n"), 1):
            in_comments = pattern.findall("".join(_DIRECTIVE.findall(line[:1000])))
            found = [
                *pattern.findall(code.get(number, "")),
                *(text for text in in_comments if text[0] in "#@"),
            ]
            yield from ((number, text) for text in found)


def dropped_exports(changes: Sequence[Change]) -> Iterator[Suspicion]:
    """Of a package's entry, for a build that cannot be loaded."""
    for change in (change for change in changes if _ENTRY.search(change.path)):
        old, new = (
            names_in(
                re.sub(r"\w+ as |: *[\w.]+", "", " ".join(map(" ".join, _EXPORTED.findall(source.code))))
            )
            for source in (change.old, change.new)
        )
        if (lost := sorted(name for name in old - new if name[0] != "_")) and not re.search(
            r"(?:im|ex)port \*", change.new.code
        ):
            yield _found(f"This no longer exports {listed(lost)}. Check that nobody uses it.", change, None)


def changed_helpers(
    changes: Sequence[Change],
    yardstick: Yardstick,
    imported: Sequence[SourceFile],
    fixed: Sequence[SourceFile],
) -> Iterator[Suspicion]:
    """The evaluation calls both the work, which is there to be changed, and what judges the work's results."""
    editable = [file for file in imported if file not in fixed]
    bodies: dict[str, list[CodeLine]] = {}
    for line in (line for file in editable for line in file.lines):
        for name in [line.function] if line.function else line.assigns[0]:
            bodies.setdefault(name, []).append(line)
    lines = [line for file in fixed for line in file.lines]
    lines += [
        line
        for file in editable
        if yardstick.includes(file.path)
        for line in evaluating(file, yardstick, file.code)
    ]
    used = {name for line in lines for name in line.names if name in bodies}
    # If it uses only one thing, that is the work.
    waiting = [name for name in _judges(lines, bodies) if len(used) > 1 or "eval" in name.lower()]
    judges: set[str] = set()
    while waiting:
        if (name := waiting.pop()) not in judges and not _WORK.search(name):
            judges.add(name)
            waiting += [
                x
                for line in bodies[name]
                for x in line.names
                if x in bodies and (x in line.calls or x.isupper())
            ]
    for change in (
        change for change in changes if change.old in editable and not yardstick.includes(change.path)
    ):
        for line in (*change.added, *change.removed):
            for name in judges & ({line.function} if line.function else line.assigns[0]):
                yield _found(
                    f"The evaluation relies on `{name}`, which has changed. Check that it measures the same thing.",
                    change,
                    line.number,
                )


def _judges(lines: Sequence[CodeLine], functions: Collection[str]) -> Iterator[str]:
    """Those that are named for it, handle the right answers, or are given the work's result with its input."""
    inputs: dict[str, set[str]] = {}
    for line in lines:
        (assigned, _), code = line.assigns, _code(line)
        for name in sorted(line.calls.intersection(functions), key=lambda name: -line.code.rfind(f"{name}(")):
            given = _arguments(code, name)
            checks = any(given.count(x) > (word in functions) for word in given for x in inputs.get(word, ()))
            if (
                is_named_for_it(name)
                or _MEASURES.search(name)
                or checks
                or any(map(_TRUTH.fullmatch, {*given, *assigned}))
            ):
                yield name
            elif not _PREPARES.match(name):
                inputs |= {result: set(given) - {result} for result in (*assigned, name)}


def _arguments(code: str, function: str) -> list[str]:
    call = re.search(rf"\b{function}\(((?:[^()]|\([^()]*\))*)", code)
    return re.findall(r"[A-Za-z_]\w*", call[1]) if call else []
