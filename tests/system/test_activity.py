import resource
import subprocess
import sys

import pytest

from autoresearch_tui.system.activity import ActivityWatch


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_time_of_short_lived_children_is_counted():
    """As under hyperfine. Without it, such a benchmark seems to queue for a core, or to wait."""

    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    with ActivityWatch() as watch:
        child = subprocess.Popen(
            ["bash", "-c", "for _ in {1..200}; do seq 100000; done >/dev/null; sleep 0.5"]
        )
        watch.follow(child.pid)
        child.wait()
    assert watch.cpu_seconds == pytest.approx(spent() - before, rel=0.2, abs=0.05)
