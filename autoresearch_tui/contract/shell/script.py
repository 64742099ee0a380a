"""Lists the simple commands that a script may run, each with its folder, input and redirections."""

import contextlib
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from autoresearch_tui.contract.shell.words import (
    DOWNLOADED,
    SUBSTITUTIONS,
    UNKNOWN,
    Arguments,
    TooComplex,
    Words,
    source,
)
from autoresearch_tui.contract.shell.wrappers import found_paths, inner_commands

_MOST_STEPS = 20_000
_DOWNLOADERS = ("curl", "wget", "fetch", "http", "https", "aria2c")


@dataclass(frozen=True, slots=True)
class ShellCommand:
    name: str
    """Without its folder. Empty for a bare redirection."""
    args: Sequence[str]
    folder: str
    stdin: str = ""
    writes: Sequence[str] = ()


@dataclass(slots=True)
class _Redirections:
    stdin: str
    writes: list[str] = field(default_factory=list)
    args: list[str] = field(default_factory=list)
    """The grammar hands the words that follow a redirection to it, not to the command."""


def commands_in(script: str, variables: Mapping[str, str]) -> list[ShellCommand]:
    """Every branch counts as taken. `variables` must hold PWD, HOME and TMPDIR. Raises TooComplex."""
    reader = _Interpreter(variables)
    try:
        reader.script(script, "")
    except RecursionError as error:
        raise TooComplex from error
    return reader.commands


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


class _Interpreter:
    """Follows a script as a shell would. Its methods return what a part prints, as far as that is known."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.commands: list[ShellCommand] = []
        self._variables = dict(variables)
        self._top = variables["PWD"]
        self._words = Words(self._variables, self._substitution)
        self._steps = 0

    def script(self, text: str, stdin: str) -> str:
        root = Parser(_bash()).parse(text.encode(errors="replace")).root_node
        if root.has_error:  # The grammar has gaps, and a shell runs the lines before a mistake.
            with self._subshell():
                for words in _roughly_split(text):
                    self._run(words, _Redirections(stdin))
        return self._node(root, stdin)

    @contextlib.contextmanager
    def _subshell(self) -> Iterator[None]:
        outer = dict(self._variables)
        yield
        self._variables.clear()
        self._variables.update(outer)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooComplex

    def _node(self, node: Node, stdin: str, redirects: Sequence[Node] = ()) -> str:
        self._step()
        children = node.named_children
        match node.type:
            case "command":
                return self._command(node, stdin, redirects)
            case "redirected_statement":
                return self._redirected(node, stdin, redirects)
            case "pipeline":
                for child in children:
                    with self._subshell():
                        stdin = self._node(child, stdin, redirects if child == children[-1] else ())
                return stdin
            case "list" | "negated_command" if children:
                # The grammar puts a redirection around the whole list; it belongs to the last command.
                return "".join(
                    [self._node(c, stdin, redirects if c == children[-1] else ()) for c in children]
                )
            case "variable_assignment":
                value = node.child_by_field_name("value")
                self._variables[source(children[0])] = self._words.value(value) if value else ""
                return ""
            case kind if kind in SUBSTITUTIONS:
                return self._substitution(node)
        if redirects:
            redirections = self._redirections(redirects, stdin)
            self._run([], redirections)
            stdin = redirections.stdin
        if node.type == "for_statement":
            return self._loop(node, stdin)
        with (
            self._subshell() if node.type in ("subshell", "function_definition") else contextlib.nullcontext()
        ):
            return "".join([self._node(child, stdin) for child in children])

    def _substitution(self, node: Node) -> str:
        with self._subshell():
            output = "".join([self._node(child, "") for child in node.named_children]).rstrip("\n")
        if node.type == "process_substitution" and DOWNLOADED not in output:
            return UNKNOWN
        return output or UNKNOWN

    def _loop(self, node: Node, stdin: str) -> str:
        values = [
            value for word in node.children_by_field_name("value") for value in self._words.fields(word)
        ]
        for value in values or [UNKNOWN]:
            self._variables[source(node.named_children[0])] = value
            for body in node.children_by_field_name("body"):
                self._node(body, stdin)
        return UNKNOWN

    def _redirected(self, node: Node, stdin: str, outer: Sequence[Node]) -> str:
        body = node.child_by_field_name("body")
        redirects = [child for child in node.named_children if child != body]
        if body is None:
            return self._run([], self._redirections(redirects, stdin))
        output = self._node(body, stdin, [*redirects, *outer])
        # What follows `<<END` on its line hangs under the here-document.
        for redirect in redirects:
            for rest in redirect.named_children if redirect.type == "heredoc_redirect" else ():
                if rest.type == "pipeline" or rest == redirect.child_by_field_name("right"):
                    output = self._node(rest, output if rest.type == "pipeline" else stdin)
        return output

    def _redirections(self, nodes: Sequence[Node], stdin: str) -> _Redirections:
        result = _Redirections(stdin)
        for node in nodes:
            if node.type == "heredoc_redirect":
                inner = self._redirections(node.children_by_field_name("redirect"), stdin)
                result.writes += inner.writes
                result.args += inner.args + self._fields(node.children_by_field_name("argument"))
                result.stdin = self._here_document(node)
            elif node.type == "herestring_redirect":
                result.stdin = "".join(map(self._words.value, node.named_children[-1:]))
            elif targets := self._fields(node.children_by_field_name("destination")):
                operator = next(source(child) for child in node.children if not child.is_named)
                if ">" not in operator:
                    result.stdin = DOWNLOADED if DOWNLOADED in targets[0] else UNKNOWN
                elif not (operator.endswith("&") and targets[0].isdigit()):
                    result.writes.append(targets[0])
                result.args += targets[1:]
        return result

    def _here_document(self, node: Node) -> str:
        parts = {child.type: child for child in node.named_children}
        if "heredoc_body" not in parts or "heredoc_start" not in parts:
            return ""
        body = parts["heredoc_body"]
        if re.search(r"""['"\\]""", source(parts["heredoc_start"])):
            return source(body)
        for script in re.findall(r"(?<!\\)`([^`]+)`", source(body)):  # The grammar overlooks these here.
            with self._subshell():
                self.script(script, "")
        return self._words.interpolated(body)

    def _fields(self, nodes: Sequence[Node]) -> list[str]:
        return [value for node in nodes for value in self._words.fields(node)]

    def _command(self, node: Node, stdin: str, redirects: Sequence[Node]) -> str:
        words: list[str] = []
        own_redirects = []
        text, end = node.text or b"", node.start_byte
        for child in node.named_children:
            gap, end = text[end - node.start_byte : child.start_byte - node.start_byte], child.end_byte
            if child.type.endswith("_redirect"):
                own_redirects.append(child)
            elif child.type in ("variable_assignment", "subshell"):
                with self._subshell():
                    self._node(child, stdin)
            else:
                fields = self._fields(child.named_children if child.type == "command_name" else [child])
                if gap == b"\\\n" and words and fields:  # One word, continued on the next line.
                    words[-1] += fields.pop(0)
                words += fields
        redirections = self._redirections([*own_redirects, *redirects], stdin)
        return self._run([*words, *redirections.args], redirections)

    def _run(self, words: Sequence[str], redirections: _Redirections) -> str:
        self._step()
        name, args, stdin = posixpath.basename(words[0]) if words else "", words[1:], redirections.stdin
        self.commands.append(ShellCommand(name, args, self._variables["PWD"], stdin, redirections.writes))
        if name == "eval":
            return self.script(" ".join(args), stdin)
        if name in ("cd", "pushd", "popd"):
            self._change_folder("-" if name == "popd" else next(iter(Arguments(args).operands), None))
            return ""
        outputs = []
        for inner in inner_commands(name, args, stdin):
            with contextlib.nullcontext() if name in ("builtin", "command") else self._subshell():
                if inner.folder != ".":
                    self._change_folder(inner.folder)
                if inner.script is None:
                    outputs.append(self._run(inner.words, _Redirections(stdin)))
                else:
                    self._variables.update({str(number): word for number, word in enumerate(inner.words)})
                    outputs.append(self.script(inner.script, "" if inner.script == stdin else stdin))
        return "".join(outputs) if outputs else _likely_output(name, args, stdin, self._variables, self._top)

    def _change_folder(self, target: str | None) -> None:
        here = self._variables["PWD"]
        if target is None or target == "-":
            target = self._variables.get("OLDPWD" if target else "HOME", UNKNOWN)
        self._variables.update(OLDPWD=here, PWD=resolve(here, target))


def resolve(folder: str, path: str) -> str:
    """An absolute path, or one that starts with UNKNOWN if its beginning cannot be known."""
    path = path.replace(DOWNLOADED, UNKNOWN)
    joined = path if path.startswith(UNKNOWN) else posixpath.join(folder, path)
    if joined.startswith(UNKNOWN):
        return joined
    return posixpath.normpath("/" + joined.lstrip("/"))


def _roughly_split(text: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    words: list[str] = []
    with contextlib.suppress(ValueError):  # An open quote: the rest is text.
        for word in lexer:
            if word and not word.strip(";&|()\n"):
                yield words
                words = []
            elif words or word not in ("if", "then", "elif", "else", "while", "until", "do", "{"):
                words.append(word)
    yield words


def _likely_output(name: str, args: Sequence[str], stdin: str, variables: Mapping[str, str], top: str) -> str:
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
