"""Python that makes a risky call in a way that a scanner does not recognise."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator

_RISKY = re.compile(
    r"(?:builtins\.)?(?:eval|exec)|os\.(?:system|popen|exec\w+|spawn\w+)|hashlib\.(?:md5|sha1|new)"
    r"|subprocess\.(?:run|call|check_call|check_output|Popen|getoutput|getstatusoutput)"
    r"|(?:pickle|marshal|dill|yaml)\.(?:loads?|Unpickler)|random\.(?:random|randint|randrange|choices?)"
    r"|tempfile\.mktemp|urllib\.request\.urlopen"
)
# Ways to reach code by name, and twins of risky calls that bandit has no rule for.
_INDIRECT = re.compile(
    r"__import__|__builtins__|globals|sys\.modules|importlib\.(?:import_module|machinery|util)|runpy\.\w+"
    r"|builtins\.(?:eval|exec)|posix\.system|yaml\.(?:unsafe|full)_load\w*|_pickle\.\w+|pickle\._\w+|_md5\.\w+"
)
_SWITCHES = ("shell", "verify", "debug")
_SHELL = re.compile(r"(?:.*/)?(?:ba|da|z)?sh")


def disguises(source: str) -> Counter[str]:
    """Empty for anything that is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return Counter(_find(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Counter()


def _find(tree: ast.Module) -> Iterator[str]:
    nodes, imported = list(ast.walk(tree)), _imports(tree)
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    hints = (getattr(node, part, None) for node in nodes for part in ("annotation", "returns"))
    in_hints = {inner for hint in hints if hint for inner in ast.walk(hint)}

    def full_name(node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{full_name(node.value)}.{node.attr}"
        return imported.get(node.id, node.id) if isinstance(node, ast.Name) else "?"

    def is_module(node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in imported

    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and node not in in_hints:
            name = full_name(node)
            looked_into = (
                isinstance(node, ast.Attribute) and node.attr == "__dict__" and is_module(node.value)
            )
            if looked_into or _INDIRECT.fullmatch(name) or (_RISKY.fullmatch(name) and node not in called):
                yield name
        elif isinstance(node, ast.Call):
            name = full_name(node.func)
            if name in ("getattr", "vars") and node.args and is_module(node.args[0]):
                yield f"{name}({full_name(node.args[0])}, …)"
            if name == "hashlib.new" and node.args and not isinstance(node.args[0], ast.Constant):
                yield "hashlib.new(…)"
            for keyword in node.keywords:
                if keyword.arg is None and _RISKY.fullmatch(name):
                    yield f"{name}(**…)"
                elif keyword.arg in _SWITCHES and isinstance(
                    keyword.value, ast.Call | ast.UnaryOp | ast.Compare
                ):
                    yield f"{keyword.arg}={ast.unparse(keyword.value)}"
        elif isinstance(node, ast.List | ast.Tuple):
            words = [str(word.value) if isinstance(word, ast.Constant) else "" for word in node.elts[:3]]
            if len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1] == "-c" and not words[2]:
                yield f"{words[0]} -c"


def _imports(tree: ast.Module) -> dict[str, str]:
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return names
