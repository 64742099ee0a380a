"""Keeps keys out of everything that is written down."""

import os
import re
from functools import cache

_MARK = "[redacted]"
_SECRET_NAME = re.compile(
    r"(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(?:_ID)?$", re.IGNORECASE
)
_SECRET_SHAPE = re.compile(r"\b(?:sk-[\w-]{20,}|AIza[\w-]{30,}|gh[pousr]_\w{30,}|hf_[A-Za-z0-9]{30,})")
_SHORTEST_SECRET = 8


@cache
def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def redact(text: str) -> str:
    """Hides the values of secret environment variables, and whatever has the shape of a provider's key."""
    if not text:
        return text
    secrets = {os.environ[name] for name in os.environ if _is_secret(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, _MARK)
    return _SECRET_SHAPE.sub(_MARK, text)
