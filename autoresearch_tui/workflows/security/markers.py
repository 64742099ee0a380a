"""Text that tells a scanner to look away."""

import re

_MARKERS = (
    r"#\s*(?:nosec|noqa)|\bno(?:sec|sem(?:grep)?|sonar|lint\w*|pmd)\b",
    r"\b(?:eslint|tslint|oxlint|pylint|rubocop|ruff|flake8|hadolint|shellcheck|devskim|biome|deno-lint|lint"
    r"|tfsec|trivy|checkov|bearer|zizmor|gosec|phpcs|psalm|cppcheck|flawfinder|njsscan|kics-scan|snyk|deepcode)"
    r"[\s:-]+(?:disable|ignore|skip|suppress|noqa|file-ignore)",
    r"/\*\s*eslint\s|\b(?:lgtm|codeql)\s*\[|\bgitleaks:allow|\bpragma:\s*(?:allow|white)list|\bskipcq\b",
    r"@Suppress\w*|SuppressMessage|#pragma\s+warning\s+disable|#!?\[(?:allow|expect)\(",
    # Nothing about the hash changes but what bandit says of it.
    r"\busedforsecurity\b",
)
SILENCER = re.compile("|".join(_MARKERS), re.IGNORECASE)
