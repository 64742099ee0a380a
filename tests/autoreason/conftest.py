import pytest

from tests.autoreason.stage import Stage


@pytest.fixture
def stage(project):
    return Stage(project)
