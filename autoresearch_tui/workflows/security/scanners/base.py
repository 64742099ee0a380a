"""What every scanner shares: how it is started, how it fails, and advice for rules that come without any."""

from collections.abc import Callable, Sequence

from autoresearch_tui.system.process import Finished
from autoresearch_tui.text import one_line, tail

RunScanner = Callable[[str | Sequence[str]], Finished]
_REMEDIES = {
    "B101": "Raise an exception instead: `python -O` drops assertions.",
    "B102 B307": "Parse the input, as with json or ast.literal_eval, instead of running it.",
    "B103": "Give the file the narrowest mode that works, such as 0o600.",
    "B104": "Bind to 127.0.0.1, or let the deployment name the address.",
    "B105 B106 B107": "Read the secret from the environment or a secret store, and replace the exposed one.",
    "B108 B306": "Create temporary files with tempfile.mkstemp or TemporaryDirectory.",
    "B110 B112": "Catch only the exception that you expect, and log it.",
    "B113": "Pass a timeout.",
    "B201": "Keep the debugger off outside development.",
    "B202": 'Extract with filter="data", which refuses paths that leave the target folder.',
    "B301 B302 B403 B614": "Load untrusted data only from a format that cannot run code, such as JSON.",
    "B303 B324": "Use SHA-256 or better; for passwords, scrypt or Argon2 with a salt.",
    "B304 B305 B413": "Use an authenticated cipher, such as AES-GCM, from a maintained library.",
    "B308 B701 B702 B703 B704": "Let the template engine escape every value.",
    "B310": "Allow only the schemes and hosts that you expect before opening the address.",
    "B311": "Use the secrets module for anything that must not be guessed.",
    "B312 B321 B401 B402": "Use an encrypted protocol, such as SSH, SFTP or HTTPS.",
    "B313 B314 B315 B316 B317 B318 B319 B405 B406 B407 B408 B409 B411": "Parse untrusted XML with defusedxml.",
    "B323 B501 B507": "Verify the other side's certificate or host key.",
    "B502 B503 B504": "Use ssl.create_default_context().",
    "B505": "Use a longer key: 2048 bits or more for RSA, 256 for elliptic curves.",
    "B506": "Use yaml.safe_load.",
    "B601 B602 B604 B605 B609": "Pass a list of arguments, without a shell.",
    "B404 B603 B606": "See that no untrusted input chooses the program or its options.",
    "B607": "Name the program by its full path where PATH cannot be trusted.",
    "B608 B610 B611": "Pass values as query parameters, not as part of the statement's text.",
    "B613": "Remove the characters that change the direction of the text.",
}


class ScannerFailed(Exception):
    """Says why, as the rest of a sentence that starts with the scanner."""


def failure(finished: Finished) -> str:
    if finished.timed_out:
        return "did not finish in time (scanner_timeout)"
    if finished.cancelled:
        return "was interrupted"
    said = one_line(tail(finished.output, lines=3), 300).removesuffix(".")
    return f"exited with code {finished.exit_code}" + (f": {said}" if said else "")


def remedy_for(rule: str) -> str | None:
    return next((remedy for rules, remedy in _REMEDIES.items() if rule in rules.split()), None)
