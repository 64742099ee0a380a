"""Severities, STRIDE, the OWASP Top 10 of 2021, and the names of the logged figures."""

from enum import StrEnum

OPEN_METRIC = "open_findings"
STRIDE_METRIC = "stride_tested"
OWASP_METRIC = "owasp_tested"
EXPLOIT_FAILS = "the exploit now fails"
UNVERIFIED = "Unverified: no tests of the project judged it, so a fix may have removed work that is needed."
UNMATCHED = "the scanner no longer matches"
STOPPED_METRIC = "exploits_stopped"
UNMATCHED_METRIC = "no_longer_matched"


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"
    """A reminder that is listed, and never counts as open."""

    @property
    def rank(self) -> int:
        """0 is the gravest."""
        return list(Severity).index(self)


COUNTED = tuple(severity for severity in Severity if severity is not Severity.INFO)

STRIDE = (
    "Spoofing",
    "Tampering",
    "Repudiation",
    "Information disclosure",
    "Denial of service",
    "Elevation of privilege",
)

OWASP = {
    "A01": "Broken access control",
    "A02": "Cryptographic failures",
    "A03": "Injection",
    "A04": "Insecure design",
    "A05": "Security misconfiguration",
    "A06": "Vulnerable and outdated components",
    "A07": "Identification and authentication failures",
    "A08": "Software and data integrity failures",
    "A09": "Security logging and monitoring failures",
    "A10": "Server-side request forgery",
}

_CWES = {
    "A01": (22, 23, 59, 200, 276, 284, 285, 352, 377, 601, 639, 862, 863),
    "A02": (295, 319, 326, 327, 328, 330, 338, 347, 916),
    "A03": (20, 74, 77, 78, 79, 80, 88, 89, 90, 94, 95, 155),
    "A04": (209, 400, 434, 522, 703, 732),
    "A05": (16, 605, 611, 614, 776, 942, 1004),
    "A06": (937, 1035, 1104, 1395),
    "A07": (259, 287, 306, 307, 384, 521, 613, 798),
    "A08": (345, 494, 502, 829, 915),
    "A09": (117, 223, 532, 778),
    "A10": (918,),
}


def nearest_owasp(cwe: int | None) -> str:
    return next((category for category, cwes in _CWES.items() if cwe in cwes), "")
