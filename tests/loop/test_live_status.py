from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.budget import Budget, Limits
from autoresearch_tui.jobs.status import LiveStatus
from autoresearch_tui.journal.live import Mode, read_live
from autoresearch_tui.phases import Phase


def test_other_processes_see_each_phase_however_quickly_they_follow(tmp_path):
    files = SessionFiles(tmp_path)
    files.folder.mkdir()
    status = LiveStatus(
        files, Budget(Limits.of(Settings(), Mode.ASSISTED, None, None)), Mode.ASSISTED, "shell"
    )
    status.open()
    for phase in (Phase.MEASURING, Phase.ASKING, Phase.PREPARING, Phase.PROPOSING):
        status.enter(phase)
        assert read_live(files.live).phase == phase
