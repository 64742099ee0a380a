"""Lines up a table for a terminal."""

from collections.abc import Sequence


def columns(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """`alignments` has a < or a > for each column."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    layout = list(zip(alignments, widths, strict=True))
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, (side, width) in zip(row, layout, strict=True)).rstrip()
        for row in rows
    ]
