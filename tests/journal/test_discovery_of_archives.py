import os

import pytest

from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import find_logs, locate


@pytest.mark.parametrize("sign_of_ours", ["settings", "events"])
def test_a_derived_table_written_a_second_after_the_log_never_takes_its_place(tmp_path, sign_of_ours):
    files = SessionFiles(tmp_path, tmp_path / "experiments" / "archive" / "2026-01-01T00-00-00")
    files.folder.mkdir(parents=True)
    getattr(files, sign_of_ours).touch()
    files.log.write_text('{"type": "config", "name": "x", "metric": "cost", "direction": "lower"}\n')
    files.results.write_text("iteration\tmetric\tstatus\tdescription\n1\t5\tkeep\tx\n")
    os.utime(files.log, (1_800_000_000.999,) * 2)
    os.utime(files.results, (1_800_000_001.001,) * 2)
    assert find_logs(files.folder) == [files.log]
    assert locate(files.folder).log == files.log
