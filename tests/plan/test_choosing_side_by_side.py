import pytest

from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.system import one_core

# Its noise differs from run to run, and is the same for two runs at once.
BENCH = """set -e
. ./cost.sh
{work}
echo "METRIC cost=$((cost + AUTORESEARCH_SEED * 7 % 20))"
"""


@pytest.mark.slow
@pytest.mark.skipif(bool(one_core.obstacle()), reason="needs Linux and bash 5")
@pytest.mark.parametrize(
    ("work", "is_chosen"),
    [("i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done", True), ("sleep 0.05", False)],
)
def test_plan_foretells_it_and_leaves_the_choice_to_the_loop(project_of, work, is_chosen):
    project = project_of({"cost.sh": "cost=100\n", "bench.sh": BENCH.format(work=work)})
    said = project.run("plan", "faster", "--yes").stdout
    assert (load_settings(project.files).side_by_side, "side by side" in said) == (None, is_chosen)
