"""Joins a Ray cluster, or starts one on this machine."""

import logging
import os
import secrets
import signal
import site
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.text import one_line

LOCAL = "local"


def quiet_environment(home: Path) -> dict[str, str]:
    """For starting a Ray head that contacts nobody.

    Even with usage reporting off, a head asks cloud metadata servers where it runs, unless its home
    folder holds this file.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray to loopback.
    }


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Must come before any other import of Ray, which reads its environment then."""
    with ExitStack() as stack:
        handler = signal.getsignal(signal.SIGTERM)
        try:
            if address == LOCAL:
                home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="autoresearch-ray-")))
                _make_token(home)
                with _environment(quiet_environment(home)):
                    _init(stack, address, include_dashboard=False)
            else:
                _init(stack, address)
        except Exception as error:  # Ray raises a bare one if a node is slow to start.
            if address == LOCAL:
                raise UserError(
                    f"Ray did not start on this machine: {one_line(str(error), 200)}",
                    "Try again when it is less busy, or start without `--ray`.",
                ) from error
            raise UserError(
                f"Cannot join a Ray cluster at {address}: {one_line(str(error), 200)}",
                "Check the address and your token with `ray status --address`, or use `--ray local`.",
            ) from error
        finally:
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, handler)  # Ray's own would exit without saving work.
        yield


def _make_token(home: Path) -> None:
    """Ray would make the same file, and say so among the loop's own lines whatever its log level."""
    (home / ".ray").mkdir(0o700)
    token = home / ".ray" / "auth_token"
    token.touch(0o600)
    token.write_text(secrets.token_hex(32))


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    """Ray has no other way to pass an environment to the head that it starts."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _init(stack: ExitStack, address: str, **options: Any) -> None:
    import ray

    stack.callback(ray.shutdown)
    ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
