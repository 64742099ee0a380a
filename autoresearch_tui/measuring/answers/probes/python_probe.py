"""Records calls into a project, as `sitecustomize`, or replays them, as a script. `calls.py` has the format.

It runs in the project's own Python, which may be an old one, and without our package.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import importlib
import importlib.machinery
import io
import itertools
import json
import math
import os
import signal
import sys
import time
import types
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

_MOST_VALUES, _MOST_ITEMS, _MOST_BYTES = 300_000, 2000, 16_000_000
_OPERATORS = "init call getitem setitem delitem contains len iter next str eq lt add sub mul truediv and or"
_SPECIAL = {f"__{name}__" for name in _OPERATORS.split()}
_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (tuple, set, frozenset, deque)}
_OPAQUE = {"$": "opaque"}
_ROOT = str(Path.cwd())


def _tagged(kind: str, value: Any, **more: Any) -> dict[str, Any]:
    return {"$": kind, "v": value, **more}


def _plain(value: Any, inner: Callable[[Any], Any]) -> Any:
    """A built-in value as data. Raises LookupError for any other."""
    kind = type(value)
    if value is None or kind in (bool, str) or (kind is int and value.bit_length() < 4000):
        return value
    if kind is float:
        return value if math.isfinite(value) else _tagged("float", repr(value))
    if kind is list:
        return [inner(item) for item in value]
    if kind is dict:
        return _tagged("dict", [[inner(key), inner(item)] for key, item in value.items()])
    if kind in (bytes, bytearray):
        return _tagged(kind.__name__, value.decode("latin-1"))
    if kind in _SEQUENCES.values():
        return _tagged(kind.__name__, [inner(item) for item in value])
    if kind.__name__ == "ndarray":
        return _tagged("ndarray", inner(value.tolist()), type=str(value.dtype))
    raise LookupError(kind)


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name in _SPECIAL


def _file_of(thing: Any) -> str:
    return getattr(sys.modules.get(getattr(thing, "__module__", "")), "__file__", None) or ""


class _Recorder:
    """A call is recorded if it goes further in: from outside (0) to the project (1), or to the scope (2)."""

    def __init__(self, folder: Path) -> None:
        job = json.loads((folder / "job.json").read_text())
        self.folder, self.root, self.levels = folder, job["root"], job["levels"]
        self.level_of = functools.lru_cache(None)(lambda file: self.levels.get(self.relative(file), 0))
        self.level = self.entries = self.written = 0
        self.numbers = itertools.count()
        self.made: dict[int, tuple[int, Any]] = {}  # With the object, so that its id stays its own.
        self.effort: dict[Any, float] = defaultdict(float)

    def relative(self, file: str) -> str:
        return os.path.relpath(os.path.realpath(file or "/"), self.root)

    def install(self) -> None:
        loader: Any = importlib.machinery.SourceFileLoader
        execute = loader.exec_module

        def exec_module(its_loader: Any, module: Any) -> None:
            level, outer = self.level_of(its_loader.path), self.level
            self.level = 2 if level else outer
            try:
                execute(its_loader, module)
            finally:
                self.level = outer
            for name, thing in list(vars(module).items()) if level else ():
                with contextlib.suppress(Exception):
                    if getattr(thing, "__module__", None) != module.__name__:
                        continue
                    if isinstance(thing, type):
                        self.watch_class(thing, level)
                    elif _is_public(name) and (
                        isinstance(thing, types.FunctionType) or hasattr(thing, "cache_info")
                    ):
                        setattr(module, name, self.watched(thing, name, level, module))

        loader.exec_module = exec_module

    def watch_class(self, owner: type, level: int) -> None:
        for name, member in list(vars(owner).items()):
            if not _is_public(name):
                continue
            if isinstance(member, types.FunctionType) or hasattr(member, "cache_info"):
                setattr(owner, name, self.watched(member, name, level, None))
            elif isinstance(member, property):
                setattr(owner, name, member.getter(self.watched(member.fget, name, level, None, "get")))
            elif isinstance(member, staticmethod):
                setattr(owner, name, staticmethod(self.watched(member.__func__, name, level, owner)))
            elif isinstance(member, classmethod):
                setattr(owner, name, classmethod(self.watched(member.__func__, name, level, None)))

    def watched(self, function: Any, name: str, level: int, owner: Any, how: str = "call") -> Any:
        """Without an owner, the first argument is one."""

        @functools.wraps(function)
        def wrapper(*args: Any, **keywords: Any) -> Any:
            outer = self.level
            if outer >= level:
                return function(*args, **keywords)
            step, entries, result = None, self.entries, None
            self.entries += level == 2
            if self.effort[function] < 1 and self.level_of(sys._getframe(1).f_code.co_filename) < level:
                self.level, began = 2, time.process_time()
                with contextlib.suppress(Exception):  # An argument that cannot be made again.
                    step = self.step(owner, name, how, args, keywords)
                self.effort[function] += max(time.process_time() - began, 1 / 2000)
            self.level, began, wall = level, time.process_time(), time.perf_counter()
            try:
                result = function(*args, **keywords)
                return result
            except Exception:
                step = step and {**step, "raised": True}
                raise
            finally:
                self.level = outer
                if step:
                    step.update(wall=time.perf_counter() - wall)
                    step.update(seconds=time.process_time() - began, enters=self.entries > entries)
                    self.write(step, args[0] if name == "__init__" else result)

        for extra in ("cache_info", "cache_clear"):
            if hasattr(function, extra):
                setattr(wrapper, extra, getattr(function, extra))
        return wrapper

    def step(self, owner: Any, name: str, how: str, args: Any, keywords: dict[str, Any]) -> dict[str, Any]:
        if owner is None:
            owner, args = args[0], args[1:]
        if name == "__init__":
            place = {**self.named(type(owner)), "how": "new"}
        elif isinstance(owner, type):
            place = self.named(owner)
            place["name"] += f".{name}"
        elif isinstance(owner, types.ModuleType):
            place = self.named(getattr(owner, name), name)
        else:
            place = {"on": _tagged("ref", self.made[id(owner)][0]), "name": name}
        self.left = _MOST_VALUES
        given = [self.encode(each) for each in args]
        if keywords:
            given.append(_tagged("keywords", [[key, self.encode(each)] for key, each in keywords.items()]))
        return {"id": next(self.numbers), "how": how, **place, "args": given}

    def named(self, thing: Any, name: str = "") -> dict[str, Any]:
        """By the outermost package that offers it, since it may move within that."""
        name, parts = name or thing.__qualname__, thing.__module__.split(".")
        if not self.level_of(_file_of(thing)) or "<" in name:
            raise LookupError(name)
        packages = (sys.modules.get(".".join(parts[: count + 1])) for count in range(len(parts)))
        module: Any = next(
            (each for each in packages if getattr(each, "__dict__", {}).get(name) is thing),
            sys.modules[thing.__module__],
        )
        return {"on": _tagged("module", self.relative(module.__file__), name=module.__name__), "name": name}

    def encode(self, value: Any) -> Any:
        self.left -= 1
        if self.left < 0:
            raise OverflowError
        with contextlib.suppress(LookupError):
            return _plain(value, self.encode)
        if isinstance(value, enum.Enum) and self.level_of(_file_of(type(value))):
            return _tagged(
                "name", None, **self.named(type(value), f"{type(value).__qualname__}.{value.name}")
            )
        if id(value) in self.made:
            return _tagged("ref", self.made[id(value)][0])
        if isinstance(value, (type, types.FunctionType)):
            if self.level_of(_file_of(value)):
                return _tagged("name", None, **self.named(value))
        elif isinstance(value, tuple) and hasattr(value, "_fields"):
            return _tagged("new", [self.encode(item) for item in value], **self.named(type(value)))
        import pickle

        def refuse_ours(part: Any) -> None:  # Its fields may change, so only its own calls can make it.
            if not self.relative(_file_of(part) or _file_of(type(part))).startswith(("..", ".venv")):
                raise LookupError(part)

        stream = io.BytesIO()
        type("Pickler", (pickle.Pickler,), {"persistent_id": staticmethod(refuse_ours)})(stream).dump(value)
        return _tagged("pickle", None, hex=stream.getvalue().hex(), shown=repr(value)[:80])

    def write(self, step: dict[str, Any], result: Any) -> None:
        if not (result is None or type(result) in (bool, int, float, str, bytes)):
            self.made[id(result)] = (step["id"], result)
        if self.written > _MOST_BYTES:
            return
        path = self.folder / f"python-{os.getpid()}.calls"
        with contextlib.suppress(OSError), path.open("a") as file:
            if not file.tell():
                paths = [os.path.realpath(each) for each in sys.path if each != str(self.folder)]
                needs = [sys.prefix, sys.base_prefix]
                print(json.dumps({"command": [sys.executable], "paths": paths, "needs": needs}), file=file)
            self.written += file.write(json.dumps(step) + "\n")


class _Skipped(BaseException):
    """No answer can be had. It is no Exception, so that the project's code lets it pass."""


def _describe(value: Any, depth: int = 0) -> Any:
    """What a caller can see of a value. An object with methods is known by those, and not by its fields."""

    def inner(item: Any) -> Any:
        return _describe(item, depth + 1)

    if depth > 25:
        return _OPAQUE
    try:
        return _plain(value, inner)
    except LookupError:
        kind = type(value)
    if isinstance(value, enum.Enum):
        return _tagged("text", f"{kind.__name__}.{value.name}")
    if kind is int:
        return _tagged("text", hex(value))
    if isinstance(value, Mapping):
        return _tagged("dict", [[inner(key), inner(item)] for key, item in value.items()])
    if kind.__module__ == "numpy" and hasattr(value, "item"):
        return inner(value.item())
    if isinstance(value, str):
        return "".join(value)
    bases: list[Any] = [int, float, bytes, list, *_SEQUENCES.values()]
    for base in bases:
        if isinstance(value, base):
            return inner(base(value))
    if isinstance(value, (range, type({}.keys()), type({}.values()), type({}.items()))):
        return _tagged("iterator", [inner(item) for item in itertools.islice(value, _MOST_ITEMS)])
    if not _file_of(kind).startswith(_ROOT + os.sep) and not isinstance(value, type):
        return _OPAQUE if " at 0x" in repr(value) else _tagged("text", repr(value))
    members = [each for base in kind.__mro__[:-1] for each in vars(base).items()]
    has_methods = any(callable(member) and not name.startswith("_") for name, member in members)
    if not has_methods or getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
        names = [name for name in dir(value) if not name.startswith("_") and hasattr(value, name)]
        if fields := [[name, inner(getattr(value, name))] for name in names]:
            return _tagged("fields", fields)
    return _tagged("text", str(value)) if "__str__" in dict(members) else _OPAQUE


def _seen(value: Any) -> Any:
    try:
        return _describe(value)
    except Exception:
        return _OPAQUE


@functools.lru_cache(None)
def _module(file: str, name: str) -> Any:
    path = Path(_ROOT, file)
    path = path.parent if path.stem == "__init__" else path.with_suffix("")
    parts = name.split(".") if list(path.parts[-name.count(".") - 1 :]) == name.split(".") else [path.name]
    sys.path.insert(0, str(path.parents[len(parts) - 1]))
    return importlib.import_module(".".join(parts))


def _find(place: dict[str, Any], results: dict[int, Any]) -> Any:
    return functools.reduce(getattr, filter(None, place["name"].split(".")), _decode(place["on"], results))


def _decode(data: Any, results: dict[int, Any]) -> Any:
    if isinstance(data, list):
        return [_decode(item, results) for item in data]
    if not isinstance(data, dict):
        return data
    kind, value = data["$"], _decode(data["v"], results)
    if kind == "new":
        return _call(_find(data, results), value)
    makers: dict[str, Callable[[Any], Any]] = {
        **_SEQUENCES,
        "dict": dict,
        "float": float,
        "keywords": _Keywords,
        "ref": results.__getitem__,
        "bytes": lambda text: text.encode("latin-1", "replace"),
        "bytearray": lambda text: bytearray(text, "latin-1", "replace"),
        "ndarray": lambda items: importlib.import_module("numpy").array(items, data["type"]),
        "pickle": lambda _: importlib.import_module("pickle").loads(bytes.fromhex(data["hex"])),
        "module": lambda file: _module(file, data["name"]),
        "name": lambda _: _find(data, results),
    }
    return makers[kind](value)


class _Keywords(dict):  # type: ignore[type-arg]
    pass


def _call(function: Any, args: list[Any]) -> Any:
    return function(*args[:-1], **args[-1]) if args and type(args[-1]) is _Keywords else function(*args)


def _alter(value: Any, depth: int = 0) -> None:
    """As a caller might, who takes it for their own."""
    if isinstance(value, (list, tuple, dict)) and depth < 3:
        for item in list(value.values() if isinstance(value, dict) else value)[:3]:
            _alter(item, depth + 1)
    if isinstance(value, list) and value:
        value.reverse()
        value.append(value[0])
    elif isinstance(value, (dict, set)) and value:
        value.popitem() if isinstance(value, dict) else value.clear()


def _answer(step: dict[str, Any], results: dict[int, Any]) -> dict[str, Any]:
    try:
        args = _decode(step["args"], results)
        if step["how"] == "let":
            results[step["id"]] = args[0]
            return {"skipped": "no call"}
        if step["how"] == "alter":
            _alter(args[0])
            return {"skipped": "no call"}
        owner = _decode(step["on"], results)
        target = None if step["how"] == "get" else _find(step, results)
    except Exception as error:
        return {"skipped": "missing", "why": f"{type(error).__name__}: {error}"}
    before = _seen(args)
    answer: dict[str, Any] = {}
    try:
        result = getattr(owner, step["name"]) if step["how"] == "get" else _call(target, args)
        if isinstance(result, types.CoroutineType):
            result = importlib.import_module("asyncio").run(result)
        if isinstance(result, Iterator) and type(result).__module__ in ("builtins", "itertools"):
            items = list(itertools.islice(result, _MOST_ITEMS))
            results[step["id"]], answer["result"] = iter(items), _tagged("iterator", _seen(items))
        else:
            results[step["id"]], answer["result"] = result, _seen(result)
    except (MemoryError, RecursionError):
        raise _Skipped from None
    except (Exception, SystemExit) as error:
        last: Any = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        code, raises = last.tb_frame.f_code, importlib.import_module("opcode").opmap["RAISE_VARARGS"]
        answer = {
            "error": [kind.__name__ for kind in type(error).__mro__],
            "message": str(error)[:300],
            "meant": code.co_filename.startswith(_ROOT + os.sep) and code.co_code[last.tb_lasti] == raises,
        }
    after = _seen(args)
    return answer if after == before else {**answer, "args": after}


class _Lines:
    """Follows a function line by line only while it has a changed line that is still to be reached."""

    def __init__(self, changed: dict[str, list[int]], reached: dict[str, list[int]]) -> None:
        self.changed = {str(Path(_ROOT, file)): (file, set(lines)) for file, lines in changed.items()}
        self.reached = {(file, line) for file, lines in reached.items() for line in lines}
        self.waiting: dict[types.CodeType, set[int] | None] = {}
        self.new: list[tuple[str, int]] = []
        self.touched = False

    def on_call(self, frame: Any, event: str, argument: Any) -> Any:
        code = frame.f_code
        if code.co_filename not in self.changed:
            return None
        if code not in self.waiting:
            file, lines = self.changed[code.co_filename]
            lines = lines & {line for _, line in importlib.import_module("dis").findlinestarts(code)}
            self.waiting[code] = (
                {each for each in lines if (file, each) not in self.reached} if lines else None
            )
        waiting = self.waiting[code]
        self.touched |= waiting is not None
        return self.on_line(frame, event, argument) if waiting else None

    def on_line(self, frame: Any, event: str, argument: Any) -> Any:
        if (waiting := self.waiting[frame.f_code]) and frame.f_lineno in waiting:
            waiting.remove(frame.f_lineno)
            self.new.append((self.changed[frame.f_code.co_filename][0], frame.f_lineno))
        frame.f_trace_lines = bool(waiting)
        return self.on_line

    def take(self) -> dict[str, Any]:
        taken, self.new, self.touched = {"lines": self.new, "touched": self.touched}, [], False
        return taken


def _confine(readable: list[str], writable: str) -> None:
    """Where there is no bubblewrap. It stops accidents in Python code, and nothing that native code does."""
    sockets = ("socket.connect", "socket.bind", "socket.send", "socket.get")
    refused = (*sockets, "subprocess.", "os.", "shutil.", "ctypes.dlsym", "sqlite3.connect", "webbrowser.")
    harmless = ("os.fork", "os.putenv", "os.unsetenv")
    roots = tuple(os.path.realpath(each) + os.sep for each in readable)

    def audit(event: str, args: Any) -> None:
        if event in ("open", "os.listdir", "os.scandir", "os.walk"):
            writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
            if not isinstance(args[0], int):
                path = os.path.realpath(os.fsdecode(args[0] or ".")) + os.sep
                if not path.startswith(writable + os.sep if writes else roots):
                    raise PermissionError(path)
        elif event.startswith(refused) and event not in harmless:
            raise PermissionError(event)

    sys.addaudithook(audit)


def _replay(job: dict[str, Any], out: Any) -> None:
    import resource

    def give_up(*_: Any) -> None:
        raise _Skipped

    def run(case: list[dict[str, Any]]) -> None:
        answers: list[Any] = []
        results: dict[int, Any] = {}
        name = case[-1]["name"]
        limit = job["limit"] / (10 if too_slow[name] > 1 else 1)
        sys.settrace(lines.on_call if lines.changed else None)
        try:
            signal.setitimer(signal.ITIMER_PROF, limit, 0.05)
            signal.setitimer(signal.ITIMER_REAL, 2 + 5 * limit, 0.05)
            try:
                answers.extend(_answer(step, results) for step in case)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
                signal.setitimer(signal.ITIMER_REAL, 0)
        except _Skipped:
            too_slow[name] += 1
        sys.settrace(None)
        print(
            json.dumps({"answers": answers, "cpu": time.process_time(), **lines.take()}), file=out, flush=True
        )

    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (job["memory"], job["memory"]))
    signal.signal(signal.SIGPROF, give_up)
    signal.signal(signal.SIGALRM, give_up)
    time.sleep = lambda seconds: None
    sys.path[:] = job["paths"]
    if job["readable"]:
        _confine(job["readable"], os.environ["TMPDIR"])
    too_slow: Counter[str] = Counter()
    lines = _Lines(job["changed"], job["reached"])
    sys.settrace(lines.on_call if lines.changed else None)
    for module in job["modules"]:
        with contextlib.suppress(Exception):  # Each call will say so.
            _decode(module, {})
    sys.settrace(None)
    print(json.dumps(lines.take()), file=out, flush=True)
    cpu_end, end = time.process_time() + job["seconds"], time.monotonic() + 2 * job["seconds"]
    for case in job["cases"]:
        if time.process_time() > cpu_end or time.monotonic() > end:
            break
        if not job["fresh"]:
            run(case)
        elif not (child := os.fork()):
            run(case)
            os._exit(0)
        elif os.waitpid(child, 0)[1]:
            break


if __name__ == "__main__":
    with Path(sys.argv[2]).open("w") as _out:
        _replay(json.loads(Path(sys.argv[1]).read_text()), _out)
    os._exit(0)  # The project may have left threads running.
elif __name__ == "sitecustomize":
    _Recorder(Path(__file__).parent).install()
    _ours, sys.path[:] = sys.modules.pop(__name__), [p for p in sys.path if p != str(Path(__file__).parent)]
    try:
        __import__(__name__)  # The one that this file hides.
    except ImportError:
        sys.modules[__name__] = _ours
