from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop.limits import Limits
from autoresearch_tui.loop.pulse import Pulse


def test_other_processes_see_each_phase_however_quickly_they_follow(tmp_path):
    files = SessionFiles(tmp_path)
    files.folder.mkdir()
    pulse = Pulse(files, Limits.of(Settings(), "assisted", None, None), "assisted", "shell")
    pulse.begin()
    for phase in ("measuring", "asking", "preparing", "proposing"):
        pulse.enter(phase)
        assert read_live(files.live).phase == phase
