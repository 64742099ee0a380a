import pytest

from autoresearch_tui.workflows.security.files import SecurityFiles
from tests.security.flawed import APP


@pytest.fixture
def app(project):
    project.commit(APP)
    project.security = SecurityFiles(project.folder)
    return project
