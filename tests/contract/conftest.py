import pytest

from autoresearch_tui.files import SessionFiles


@pytest.fixture
def files(tmp_path):
    files = SessionFiles(tmp_path)
    files.folder.mkdir()
    return files
