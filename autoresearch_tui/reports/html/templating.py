"""Fills the templates. Every value is escaped, and loses its control characters."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autoresearch_tui.metric import format_pct
from autoresearch_tui.reports.story import cause_of
from autoresearch_tui.text import one_line, printable, tail

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(
    commas="{:,}".format, one_line=one_line, tail=tail, format_pct=format_pct, cause_of=cause_of
)


def fill(template: str, **values: object) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))
