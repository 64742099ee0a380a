"""Knows what is secret, and takes it out of text.

Text is redacted where it leaves, so other code need not think of it: in `text.printable` for all that is shown or
cut short, and in the writers of files, logs, commit messages, prompts and answers. Bytes are never redacted.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

MARK = "[redacted]"
NOTIFY_VARIABLE = "AUTORESEARCH_NOTIFY"

_PASSWORD_NAME = re.compile(r"PASS(?:WORD|WD|PHRASE)|(?:^|_)(?:PASS|PW)(?:_|\d*$)|_PWD(?:_|\d*$)")
_KEY_NAME = re.compile(
    r"(?:SECRETS?|TOKEN|(?:API|ACCESS|PRIVATE)KEY|(?:^|_)(?:KEY|PAT|AUTH|CREDENTIALS?))(?:_|\d*$)"
)
_ORDINARY_NAME = re.compile(
    r"(?:^|_)(?:FILE|PATH|DIR|HOME|SOCK|UR[LI]|ENDPOINT|HOST|PORT|USER|(?:USER)?NAME|TYPE|METHOD|MODE|MODEL|ENV"
    r"|VERSION|REGION|COMMIT|SHA|BRANCH)$"
    r"|(?:^|_)(?:PUBLIC|CACHE|SORT|PRIMARY|PARTITION|GIT_CONFIG|METRIC|LABEL|SCORE)_KEY"
)
_COMMON_VALUE = re.compile(
    r"(?:my|your|test|dev)?[_-]?(?:password|passwd|secret|token|(?:api|secret)[_-]?key)|postgres(?:ql)?|changeme"
    r"|localhost|development|production|(?:dis|en)abled|required|optional|undefined|anonymous|placeholder|redacted"
    r"|[-+]?[\d.,]{1,15}(?:e[-+]?\d+)?|(.)\1*|\$\{?[a-z_]+\}?|\$?\{.*\}|<.*>|\[.*\]|%\(.*",
    re.IGNORECASE,
)
_PIN_NAME = re.compile(r"(?:^|_)(?:PIN|PIN_?CODE|PASSCODE)$")
# With a short value, a name such as TOKEN_BUDGET or MAX_TOKEN is an option's.
_PLAIN_NAME = re.compile(
    r"(?!(?:MAX|MIN|NUM)_).*(?:PASSW.*|PASS|PHRASE|PWD?|SECRET|TOKEN|KEY|AUTH|PIN|CODE)_?\d*"
)
# Any other key or pin may be a column, a file or a core, so its short value goes only beside its name.
_SURE_NAME = re.compile(r"PASS|PWD?(?:_|\d*$)|SECRET|TOKEN|(?:API|ACCESS|PRIVATE)_?KEY")
_NO_VALUE = re.compile(
    r"(?i).{0,2}|true|false|yes|off|none|null|\W?redacted\W?|\$[a-z_]+|\$[{(].*|[<{\[%/].*"
)
_STOCK_PASSWORD = re.compile(r"(?i)admin|guest|local|mysql|redis|mongo|dummy|example|default|testing")
_LEAD = re.compile(
    r"""(?:(?P<login>://[^\s:/@]*:|(?:-u|--user) ["']?[\w.@-]+:|\s-p|sshpass -p |Bearer )"""
    r"""|(?P<name>[\w-]+)(?P<gap>\\?["']: *\\?["']| *[:=] *\\?["']?| +(?:is +)?["']?))\Z"""
)
_ENV_FILE = re.compile(r"\.env(?:rc|\.(?!example|sample|template|dist).+)?|.+\.env")
_URL_PASSWORD = re.compile(r"://[^\s:/@\"'\\]{0,200}:([^\s/\"'\\]{1,200})@")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----((?:(?:\s|\\[rn])++[+-]?[A-Za-z0-9+/=]{16,})+)"
)
_ASSIGNED = re.compile(
    r"""(?<![\w-])([\w-]{1,80}+)["'\]]{0,2}(?:: *\w+ *=| *(?:[=!]==?|:=|=>|[:=])) *[bru]?(["'`])(.{1,500}?)\2"""
)
_IN_COMMAND = re.compile(
    r"""(?<![\w-])(?=([\w-]++=|--[\w-]++ +|[\w-]++: *(?:Bearer +|Basic +|token +)?|(?:-u|--user) +["']?[\w.@-]+:)"""
    r"""("[^"$`]+"|'[^'\s]+'|'[^'$`|;&]+'|[^\s"'$`|;&<>()]+))"""
)

_LONG_WORD = re.compile(r"[A-Za-z0-9_.+/=:-]{20,4000}")
_NEWER_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-(?![a-z_-]*+(?![\w-]))[\w-]{20,}|AIza[\w-]{30,}|gh[pousr]_\w{30,}|github_pat_\w{30,}"
    r"|xox[a-z]-\d+-[\w-]{10,}|(?:hf|npm|gsk)_[A-Za-z0-9]{30,})"
)
_DETECTORS = (
    "aws.AWSKeyDetector",
    "azure_storage_key.AzureStorageKeyDetector",
    "discord.DiscordBotTokenDetector",
    "gitlab_token.GitLabTokenDetector",
    "jwt.JwtTokenDetector",
    "pypi_token.PypiTokenDetector",
    "sendgrid.SendGridDetector",
    "slack.SlackDetector",
    "square_oauth.SquareOAuthDetector",
    "stripe.StripeDetector",
    "telegram_token.TelegramBotTokenDetector",
)
_KEY_SIZED = re.compile(r"[A-Za-z0-9_+-]{20,}")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{1,12}+(?![A-Za-z0-9])|\d++|[_+-])++")
# Other code finds things by these.
_IDENTIFIERS = frozenset({"type", "commit", "tree", "seal", "branch", "metric", "timestamp"})

_known: tuple[str, ...] | None = None
"""Longest first. None until the environment has been read."""
_short: dict[str, re.Pattern[str]] = {}
"""Values that ordinary text may hold too. Each has a pattern, whose group `sure` needs no name beside it."""


def redact(text: str) -> str:
    for secret in secrets_in(text):
        text = text.replace(secret, MARK)
    for value, pattern in _short.items():
        if value in text:
            text = pattern.sub(lambda found: MARK if found["sure"] or _is_named(found) else found[0], text)
    return text


def _is_named(found: re.Match[str]) -> bool:
    """Whether it stands where a password would. A bare number in JSON never does, so that JSON stays valid."""
    if not (lead := _LEAD.search(found.string, max(0, found.start() - 100), found.start())):
        return False
    if lead["login"]:
        return True
    is_prose = not (re.search("[:=]", lead["gap"]) or lead["name"].startswith("-") or found[0].isdigit())
    return not is_prose and _hides_a_secret(_as_variable(lead["name"]))


def _short_pattern(name: str, value: str) -> re.Pattern[str]:
    word, sure = re.escape(value), "(?!)"
    whole = rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=\s-p)){word}(?![A-Za-z0-9]|\.\d)"
    is_ordinary = len(value) < 4 or _COMMON_VALUE.fullmatch(value) or _STOCK_PASSWORD.fullmatch(value)
    if _SURE_NAME.search(name) and not is_ordinary:
        if not value.isalpha():
            sure = whole
        elif len(value) >= 5 and not _KEY_NAME.search(name):  # It may be a folder, or a word of our own JSON.
            sure = rf'(?<![\w/.-])(?!(?<="){word}"){word}(?![\w/-]|\.\w)'
    return re.compile(f"(?P<sure>{sure})|{whole}")


def redact_data(data: Any) -> Any:
    """The same for what is about to become JSON."""
    if isinstance(data, str):
        return redact(f'"{data}"')[1:-1] if data.isalpha() else redact(data)
    if isinstance(data, dict):
        return {
            redact_data(key): item if key in _IDENTIFIERS and isinstance(item, str) else redact_data(item)
            for key, item in data.items()
        }
    return [redact_data(item) for item in data] if isinstance(data, list | tuple) else data


def secrets_in(text: str) -> list[str]:
    """The known values and whatever has the shape of a key, longest first."""
    if _known is None:
        learn_secrets()
    found = [secret for secret in _known or () if secret in text]
    for word in _LONG_WORD.findall(text):
        found += _keys_in(word)
    if "://" in text:
        found += (each for each in _URL_PASSWORD.findall(text) if _is_telling(each) and _is_mixed(each))
    if "PRIVATE KEY" in text:
        found += (line for body in _PRIVATE_KEY.findall(text) for line in re.findall(r"[\w+/=]{16,}", body))
    return sorted(set(found), key=len, reverse=True) if found else found


def passwords_in_code(code: str, *, sure: bool) -> list[str]:
    """The strings that it gives to a secret's name. If `sure`, only those that are unlike a word."""
    return [
        value
        for typed, _, value in _ASSIGNED.findall(code)
        if _is_secret_name(name := _as_variable(typed))
        and (not sure or (_is_telling(value) and _is_mixed(value) and _is_random_enough(name, value)))
    ]


def learn_secrets(
    places: Iterable[Path] = (), commands: Iterable[str] = (), passwords: Iterable[str] = ()
) -> None:
    """Adds those of the environment, of the .env files at or in `places`, and those written into `commands`."""
    global _known, _short
    values = [
        *_secret_values(os.environ),
        *(("", each) for each in passwords if _is_telling(each) and _is_mixed(each)),
    ]
    for path in _env_files(places):
        from dotenv.parser import parse_stream

        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            for each in parse_stream(file):
                values += _secret_values({each.key or "": each.value or ""}, whatever_the_name=True)
    for command in commands:
        values += (("PASSWORD", each) for each in _URL_PASSWORD.findall(command))
        for lead, value in _IN_COMMAND.findall(command):
            is_login = re.match(r"(?i)-u |--user .*:|authorization:", lead)
            name = "PASSWORD" if is_login else re.split("[=: ]", lead)[0]
            if name.lstrip("-") not in ("key", "pass"):  # As in `sort --key`.
                values += _secret_values({name: value.strip("\"'")})
    spellings = (each for _, value in values if _is_telling(value) for each in _spellings(value))
    _short = ({} if _known is None else _short) | {
        spelling: _short_pattern(name, spelling)
        for name, value in values
        if _PLAIN_NAME.fullmatch(name) and not (_is_telling(value) or _NO_VALUE.fullmatch(value))
        for spelling in (value, quote(value, safe="", errors="replace"))
    }
    _known = tuple(sorted({*(_known or ()), *spellings}, key=len, reverse=True))


def _env_files(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        with suppress(OSError):
            paths = place.iterdir() if place.is_dir() else [place]
            yield from [path for path in paths if _ENV_FILE.fullmatch(path.name) and path.is_file()]


def _secret_values(
    variables: Mapping[str, str], *, whatever_the_name: bool = False
) -> Iterator[tuple[str, str]]:
    """Each with its name."""
    for typed, value in variables.items():
        name, value = _as_variable(typed), value.strip()
        if name == NOTIFY_VARIABLE:  # Any part of these URLs may be the key.
            parts = (part for part in re.split(r"[\s/:@?&=]", value) if _is_mixed(part) or len(part) >= 16)
            keys = [*value.split(), *(part for part in parts if "." not in part)]
            yield from ((name, key) for key in keys if _is_telling(key))
        if "://" in value:
            yield from (("PASSWORD", each) for each in _URL_PASSWORD.findall(value))
        is_secret = _hides_a_secret(name) or (
            whatever_the_name
            and not _ORDINARY_NAME.search(name)
            and bool(re.fullmatch(r"(?!\.|\w+://)\S{12,}", value))
            and (_is_mixed(value) or len(value) >= 20)
            and _is_telling(value)
        )
        if is_secret and not (value.startswith("/") and os.path.lexists(value)):
            yield name, value


def _spellings(value: str) -> set[str]:
    """As a URL, JSON or output that is read line by line would have it."""
    lines = (line for line in value.splitlines() if len(line) >= 16 and not line.startswith("-----"))
    encoded = quote(value, safe="", errors="replace")
    return {value, encoded, json.dumps(value)[1:-1], *lines, *filter(_is_telling, [unquote(value)])}


@lru_cache(maxsize=1024)
def _as_variable(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).upper().strip("_")


@lru_cache(maxsize=1024)
def _is_secret_name(name: str) -> bool:
    return bool(_PASSWORD_NAME.search(name) or _KEY_NAME.search(name)) and not _ORDINARY_NAME.search(name)


def _hides_a_secret(variable: str) -> bool:
    """In code, a `pin` is mostly a version."""
    return _is_secret_name(variable) or bool(_PIN_NAME.search(variable))


def _is_telling(value: str) -> bool:
    """To replace a short or common value everywhere would spoil ordinary text, and give the value away besides."""
    return len(value) >= (7 if _is_mixed(value) else 8) and not _COMMON_VALUE.fullmatch(value)


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def _is_random_enough(name: str, value: str) -> bool:
    """In code, a `key` is mostly a table's and a `token` a parser's."""
    return " " not in value and (bool(_PASSWORD_NAME.search(name)) or (name != "KEY" and len(value) >= 16))


@lru_cache(maxsize=1024)
def _keys_in(word: str) -> tuple[str, ...]:
    shapes = [_NEWER_SHAPES]
    if any(sum(map(str.isupper, run)) > 2 and not _WORDS.fullmatch(run) for run in _KEY_SIZED.findall(word)):
        shapes += _library_shapes()
    return tuple(found[0] for shape in shapes for found in shape.finditer(word))


@cache
def _library_shapes() -> list[re.Pattern[str]]:
    """Slow to import, so it waits for a word that could be a key. Its other detectors match ordinary text too."""
    names = (each.split(".") for each in _DETECTORS)
    detectors = (getattr(import_module(f"detect_secrets.plugins.{file}"), name) for file, name in names)
    return [
        re.compile(f"(?<![A-Za-z0-9])(?:{shape.pattern})[\\w-]*", shape.flags)
        for detector in detectors
        for shape in detector.denylist
    ]
