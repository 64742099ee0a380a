"""Runs one threat's test, as `python harness.py TEST VERDICT`, in the project's folder.

The project's own interpreter runs this file, so it imports nothing of ours. It is not pytest, so that no
conftest, plugin or setting in the project can skip a test or turn its result.
"""

from __future__ import annotations

import inspect
import ipaddress
import json
import os
import socket
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

ORDINARY, THREAT = "test_ordinary_use", "test_threat"
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")


def remote_host(event: str, arguments: tuple[Any, ...]) -> str | None:
    """The host, if this audit event is about to reach one other than this machine."""
    if event in _SENDS and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in _LOOKUPS:
        host = arguments[0]
    else:
        return None
    name = os.fsdecode(host) if isinstance(host, bytes) else str(host or "localhost")
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None if name.lower() in ("localhost", socket.gethostname().lower()) else name
    return None if address.is_loopback or address.is_unspecified else name


def _keep_local(refused: list[str]) -> socket.socket:
    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if host := remote_host(event, arguments):
            refused.append(host)
            raise PermissionError(f"a security test may not reach {host}")

    # Programs that the test starts are beyond the hook. They get a proxy that is ours and takes no calls.
    dead_end = socket.socket()
    dead_end.bind(("127.0.0.1", 0))
    proxies = dict.fromkeys(("http", "https", "all"), f"http://127.0.0.1:{dead_end.getsockname()[1]}")
    for kind, value in {**proxies, "no": "localhost,127.0.0.1,::1"}.items():
        os.environ[f"{kind}_proxy"] = os.environ[f"{kind.upper()}_PROXY"] = value
    sys.addaudithook(refuse)
    return dead_end


def _run(test: Path) -> dict[str, object]:
    step, names = "The test's file", {"__name__": test.stem, "__file__": str(test)}
    try:
        exec(compile(test.read_bytes(), str(test), "exec", dont_inherit=True, optimize=0), names)
        for step in (ORDINARY, THREAT):
            _call(names[step])
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == str(test)]
        traceback.print_exc()
        said = f"{type(error).__name__}: {error}".rstrip(": ")
        # An assertion inside the project's code is a crash of that code, not the test's verdict.
        if step == THREAT and isinstance(error, AssertionError) and frames[-1] in own:
            return {"kind": "fails", "detail": f"`{own[-1].line}` fails with {said}", "line": own[-1].lineno}
        return {"kind": "broken", "detail": f"{step} ends in {said}"}
    return {"kind": "passes"}


def _call(function: Any) -> None:
    wants_folder = "tmp_path" in inspect.signature(function).parameters
    function(**{"tmp_path": Path(tempfile.mkdtemp())} if wants_folder else {})


def main(test: Path, verdict: Path) -> None:
    project = [str(Path.cwd()), str(Path.cwd() / "src")]
    sys.path[:] = [*project, *(entry for entry in sys.path if entry != str(Path(__file__).parent))]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*project, os.environ.get("PYTHONPATH")]))
    refused: list[str] = []
    with _keep_local(refused):
        outcome = _run(test)
    if refused:
        outcome = {"kind": "broken", "detail": f"It tried to reach the remote host {refused[0]}"}
    verdict.write_text(json.dumps(outcome))
    sys.stdout.flush()
    os._exit(0)  # A server's thread that the test left running must not hold up the verdict.


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
