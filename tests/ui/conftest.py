import threading

import pytest

from autoresearch_tui.journal import inbox
from tests.ui.logs import Log


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


@pytest.fixture
def taken(log):
    """The skips and budgets that a loop would have carried out, which it answers as a loop does."""
    found, done = [], threading.Event()

    def take():
        while not done.wait(0.02):
            for request in inbox.waiting(log.files.inbox, "skip", "budget"):
                request.carry_out(lambda each: found.append(each.data) or "")

    thread = threading.Thread(target=take)
    thread.start()
    yield found
    done.set()
    thread.join()
