"""Rewords a cure for a command that does not take the flags that it names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER

_BARE_SETUP = re.compile(r'(?<!`)--setup "[^"]*"')
_FLAG = re.compile(
    r"(?P<verb>\b(?:[Pp]ass|[Aa]dd|[Uu]se) )?`--(?P<name>setup|link|in-place|skip-proof)(?: (?P<value>[^`]+))?`"
)


def with_settings_for_flags(cure: str) -> str:
    def reword(match: re.Match[str]) -> str:
        name, value = match["name"].replace("-", "_"), (match["value"] or "").strip('"')
        verb = "" if not match["verb"] else "Set " if match["verb"][0].isupper() else "set "
        if name in ("in_place", "skip_proof"):
            return f"{verb}`{name} = true`"
        written = f'["{value}"]' if name == "link" else f'"{value}"'
        return f"{verb}`{name} = {written}`" if value else f"{verb}`{name}`"

    reworded, count = _FLAG.subn(reword, _BARE_SETUP.sub(r"`\g<0>`", cure))
    return f"{reworded} The settings are in {SESSION_FOLDER}/settings.toml." if count else cure


@contextmanager
def naming_settings() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(error.problem, with_settings_for_flags(error.cure)) from error
