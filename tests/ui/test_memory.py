"""A dashboard stays open all night, so what it has removed must be let go."""

import gc

import pytest
from textual.widget import Widget

from tests.ui.screen import dashboard

pytestmark = pytest.mark.anyio


def widgets_in_memory():
    gc.collect()
    return sum(issubclass(type(each), Widget) for each in gc.get_objects())


@pytest.mark.slow
async def test_notices_leave_no_widgets_behind(log):
    log.add(100, "baseline")
    async with dashboard(log.files.project) as screen:

        async def keep(values):
            for value in values:
                log.add(value, "keep", f"step {value}")
                await screen.until(lambda value=value: f"step {value}" in screen.lines[-1])

        await keep([99, 98])
        before = widgets_in_memory()
        await keep(range(97, 72, -1))
        assert widgets_in_memory() - before < 20  # One bar may be on its way out.
