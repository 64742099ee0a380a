"""Lays panes out by a plan of rows and columns, so that one set of them serves every size of terminal."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.containers import Container
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from autoresearch_tui.ui.panes.base import ROOMY, SessionWidget


class Tile(NamedTuple):
    """Along its row or column it takes `cells`, or else what its text needs, and its `share` of the rest."""

    content: "SessionWidget | tuple[Tile, ...]"
    cells: int = 0
    share: int = 0
    is_row: bool = False

    def widgets(self) -> Iterator[SessionWidget]:
        if isinstance(self.content, tuple):
            for tile in self.content:
                yield from tile.widgets()
        else:
            yield self.content

    def needs(self, width: int, offered: int) -> int:
        """A pane that is offered too few lines says the same in fewer."""
        if self.cells or isinstance(self.content, tuple):
            return self.cells
        gutter = self.content.gutter
        return len(self.content.draw(max(width - gutter.width, 1), offered)) + gutter.height

    def placed(self, region: Region) -> Iterator[tuple[Widget, Region]]:
        if not isinstance(self.content, tuple):
            yield self.content, region
            return
        tiles = [tile for tile in self.content if any(widget.display for widget in tile.widgets())]
        room = region.width if self.is_row else region.height
        sizes = [tile.needs(region.width, 0) for tile in tiles]
        for at, tile in reversed([*enumerate(tiles)]):
            if (more := tile.needs(region.width, ROOMY) - sizes[at]) <= room - sum(sizes):
                sizes[at] += more
        while sum(sizes) > room:
            sizes[sizes.index(max(sizes))] -= 1
        shares = sum(tile.share for tile in tiles)
        spare = room - sum(sizes)
        for tile, size in zip(tiles, sizes, strict=True):
            extra = spare * tile.share // shares if shares else 0
            spare, shares = spare - extra, shares - tile.share
            part, region = (region.split_vertical if self.is_row else region.split_horizontal)(size + extra)
            yield from tile.placed(part)


def across(*tiles: Tile, cells: int = 0, share: int = 0) -> Tile:
    return Tile(tiles, cells, share, is_row=True)


def down(*tiles: Tile, cells: int = 0, share: int = 0) -> Tile:
    return Tile(tiles, cells, share)


class _Planned(Layout):
    name = "planned"

    def __init__(self, plan: Tile) -> None:
        self._plan = plan

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        placed = self._plan.placed(size.region)
        return [WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, widget) for widget, region in placed]


class Tiles(Container):
    plan: Tile | None = None
    """Without one, the style sheet lays the children out."""

    @property
    def layout(self) -> Layout:
        return _Planned(self.plan) if self.plan else super().layout
