"""For measure.py: starts a server on this machine and times its answers."""

from __future__ import annotations

import http.client
import os
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

_WARM_UP, _REQUESTS = 20, 200
_PATIENCE_SECONDS = 60


def p95_milliseconds(command: list[str], url: str) -> float:
    """The server finds its port in $PORT. Raises OSError unless it answers every request with success."""
    target = urlsplit(url.replace("PORT", str(_free_port()), 1))
    host, port = target.hostname, target.port or 80
    if target.scheme != "http" or host not in ("127.0.0.1", "localhost", "::1"):
        raise OSError(f"{url} is not an http:// address on this machine.")
    if _is_listening(host, port):
        raise OSError(f"something else is listening on port {port}, and would be measured instead.")
    server = subprocess.Popen(command, env={**os.environ, "PORT": str(port)}, stdout=sys.stderr)
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not _is_listening(host, port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"the server never listened on port {port}.")
            time.sleep(0.02)
        path = (target.path or "/") + (f"?{target.query}" if target.query else "")
        seconds = [_request(host, port, path) for _ in range(_WARM_UP + _REQUESTS)][_WARM_UP:]
        return sorted(seconds)[len(seconds) * 95 // 100 - 1] * 1000
    finally:
        server.terminate()  # Whatever it started ends with the benchmark.


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _request(host: str, port: int, path: str) -> float:
    connection = http.client.HTTPConnection(host, port, timeout=_PATIENCE_SECONDS)
    began = time.perf_counter()
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        response.read()
    except http.client.HTTPException as error:
        raise OSError(f"the server's answer is not HTTP: {error!r}") from error
    finally:
        connection.close()
    if response.status >= 300:
        raise OSError(f"the server answered {path} with status {response.status}.")
    return time.perf_counter() - began
