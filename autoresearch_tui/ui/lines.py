"""Lines of toned text, measured in terminal cells. Only `markdown` reads any as markup."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, groupby

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from autoresearch_tui.text import printable
from autoresearch_tui.ui.theme import Tone

Span = tuple[str, Tone]
Line = list[Span]

LABEL_WIDTH = 13
WIDE = 100
DOT: Span = (" · ", Tone.FAINT)
_CONSOLE = Console()


def space(cells: int) -> Span:
    return " " * cells, Tone.PLAIN


def width_of(line: Line) -> int:
    return sum(cell_len(text) for text, _ in line)


def cell(text: str, width: int, *, right: bool = False) -> str:
    """The text in exactly `width` cells."""
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * spare + text if right else text + " " * spare


def fit(line: Line, width: int) -> Line:
    """The line in exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - width_of(line)
    if spare >= 0:
        return [*line, space(spare)]
    fitted: Line = []
    for text, tone in line:
        if cell_len(text) >= width:
            return [*fitted, (cell(text + " ", width), tone)]
        fitted.append((text, tone))
        width -= cell_len(text)
    return fitted


def shortened(line: Line, width: int) -> Line:
    return line if width_of(line) <= width else fit(line, width)


def spread(left: Line, right: Line, width: int) -> Line:
    """One part at each end of a line. The left gives way."""
    room = width - width_of(right) - 1
    return [*fit(left, room), space(1), *right] if right and room > 0 else [*left, *right]


def joined(parts: Iterable[Line], separator: Span = DOT) -> Line:
    line: Line = []
    for part in filter(None, parts):
        line += [separator, *part] if line else part
    return line


def leading(parts: Sequence[Line], width: int, separator: Span = DOT) -> Line:
    """As many of the first parts as fit whole, and at least one."""
    lines = (joined(parts[:count], separator) for count in range(len(parts), 1, -1))
    return next((line for line in lines if width_of(line) <= width), joined(parts[:1]))


def flow(parts: Iterable[Line], width: int, separator: Span = DOT) -> list[Line]:
    """The parts side by side, on as many lines as they need."""
    lines: list[Line] = []
    room = 0
    for part in parts:
        needed = cell_len(separator[0]) + width_of(part)
        if lines and needed <= room:
            lines[-1] += [separator, *part]
            room -= needed
        else:
            lines.append([*part])
            room = width - width_of(part)
    return lines


def folded(line: Line, width: int, *, code: bool = False) -> list[Line]:
    """Prose breaks between words where it can, and code at the edge."""
    if width_of(line) <= width:
        return [line]
    text, width = Text.assemble(*line), max(width, 2)
    if code:
        parts = text.divide(accumulate(map(len, chop_cells(text.plain, width)[:-1])))
    else:
        parts = text.wrap(_CONSOLE, width)
    return [[(part.plain[start:end], Tone(str(tone))) for start, end, tone in part.spans] for part in parts]


def merged(spans: Iterable[Span]) -> Line:
    """Neighbours of one tone as one span."""
    return [("".join(text for text, _ in run), tone) for tone, run in groupby(spans, lambda span: span[1])]


def wrap(text: str, width: int, tone: Tone = Tone.PLAIN, most: int | None = None) -> list[Line]:
    """Any text as printable lines of at most `width` cells. Indentation and blank lines stay."""
    paragraphs = printable(text).expandtabs(4).splitlines()
    lines = [line for paragraph in paragraphs for line in folded([(paragraph, tone)], width)]
    if most is not None and len(lines) > most:
        return (
            [*lines[: most - 1], fit([span for line in lines[most - 1 :] for span in line], width)]
            if most > 0
            else []
        )
    return lines


def markdown(text: str, width: int) -> list[Line]:
    """As a forge would show it. Only for Markdown of our own, in which all other text is escaped."""
    from rich.markdown import Markdown

    page = Markdown(printable(text), hyperlinks=False)
    rows = _CONSOLE.render_lines(page, _CONSOLE.options.update_width(max(width, 2)), pad=False)
    return [
        merged((part.text, Tone.STRONG if part.style and part.style.bold else Tone.PLAIN) for part in row)
        for row in rows
    ]


def hanging(head: Line, text: str, width: int, tone: Tone = Tone.PLAIN) -> list[Line]:
    """`head`, then the text wrapped beside it."""
    indent = width_of(head)
    first, *rest = wrap(text, width - indent, tone) or [[]]
    return [[*head, *first], *([space(indent), *line] for line in rest)]


def field(label: str, *value: Span, label_width: int = LABEL_WIDTH) -> Line:
    return [(cell(label, label_width - 1) + " ", Tone.MUTED), *value]


def fields(rows: Mapping[str, str], width: int, label_width: int = LABEL_WIDTH) -> list[Line]:
    """Each text wrapped beside its label. Those that are empty are left out."""
    heads = {label: field(label, label_width=label_width) for label, text in rows.items() if text}
    return [line for label, head in heads.items() for line in hanging(head, rows[label], width)]


def bar(share: float | None, width: int, tone: Tone) -> Line:
    """A thick line over a thin one, so that it reads without colour. Any share above zero shows."""
    filled = max(1, round(min(share, 1) * width)) if share and share > 0 and width > 0 else 0
    return [("━" * filled, tone), ("─" * (width - filled), Tone.FAINT)]


def key_at(line: Line, x: int) -> str | None:
    """The key whose hint lies under a cell: the key itself, or the words right after it."""
    previous: Span | None = None
    for text, tone in line:
        if 0 <= x < cell_len(text):
            if tone is Tone.KEY:
                return text.strip()
            return previous[0] if previous and previous[1] is Tone.KEY and text.strip() else None
        x -= cell_len(text)
        previous = text, tone
    return None


def hint(key: str, label: str) -> Line:
    return [(key, Tone.KEY), (f" {label}", Tone.MUTED)]
