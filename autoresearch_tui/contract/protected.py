"""Paths that no contract can open to an agent: the session, git's own data, dependencies and secrets."""

import re

from autoresearch_tui.files import SESSION_FOLDER

_NAMES = (
    re.escape(SESSION_FOLDER),
    r"\.git|node_modules",
    r"\.env[^/]*|\.npmrc|\.pypirc|\.netrc|\.git-credentials",
    r"\.ssh|\.gnupg|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?(?:\.pub)?",
    r"\.aws|\.azure|\.config/gcloud|\.kube/config|\.docker/config\.json",
    r"(?:application_default_)?credentials\.json|service[-_]account[^/]*\.json",
)
# Case is ignored because the file system may ignore it.
_PROTECTED = re.compile(rf"(?:^|/)(?:{'|'.join(_NAMES)})(?:/|\Z)|\.(?:pem|key|p12|pfx)\Z", re.IGNORECASE)


def is_protected(path: str) -> bool:
    return _PROTECTED.search(path) is not None
