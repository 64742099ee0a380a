import pytest

from tests.ui.logs import Log


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)
