"""A failed check's reason quotes the error."""

import sys

import pytest

from autoresearch_tui.measuring.commands import error_line
from tests.project import setting

OUTPUTS = {
    "ValueError: bad row": 'Traceback (most recent call last):\n  File "a.py", line 2, in f\nKeyError: 1\n\n'
    "During handling of the above exception, another exception occurred:\n\n"
    'Traceback (most recent call last):\n  File "a.py", line 4, in f\n    g()\n'
    "ValueError: bad row\n\nFAILED (errors=1)",
    "SyntaxError: invalid syntax": 'E     File "a.py", line 1\nE       def\nE   SyntaxError: invalid syntax\n'
    "1 error in 0.1s",
    "TypeError: f is not a function": "/p/a.js:1\nf()\n^\n\nTypeError: f is not a function\n"
    "    at Object.<anonymous> (/p/a.js:1:1)\n    at node:internal/main:28:49\n\nNode.js v22.1.0",
    "AssertionError [ERR_ASSERTION]: 1 == 2": "  throw new AssertionError(obj);\n\n"
    "AssertionError [ERR_ASSERTION]: 1 == 2\n    at a.js:1:1 {\n  operator: '=='\n}",
    "a_test.go:9: got 1, want 2": "--- FAIL: TestSum (0.00s)\n    a_test.go:9: got 1, want 2\nFAIL\nFAIL\tp\t0.002s",
    "panic: no rows": "panic: no rows\n\ngoroutine 1 [running]:\nmain.main()\n\t/p/a.go:4 +0x25\nexit status 2",
    "./a.go:4:2: undefined: x": "# p\n./a.go:4:2: undefined: x\nFAIL\tp [build failed]",
    "assertion `left == right` failed": "thread 'sum' panicked at src/lib.rs:9:5:\n"
    "assertion `left == right` failed\n"
    "  left: 1\nnote: run with `RUST_BACKTRACE=1`\n\nerror: test failed, to rerun pass `--lib`",
    "error[E0308]: mismatched types": "error[E0308]: mismatched types\n --> a.rs:2:5\n\nerror: could not compile",
    "java.io.IOException: closed": 'Exception in thread "main" java.lang.RuntimeException: wrapped\n'
    "\tat A.main(A.java:3)\n"
    "Caused by: java.io.IOException: closed\n\tat A.read(A.java:9)\n\t... 1 more",
    "3 rows differ": "comparing\n3 rows differ\n",
    "": "",
}


@pytest.mark.parametrize("error", OUTPUTS)
def test_the_error_is_found_among_frames_and_counts(error):
    assert error_line(OUTPUTS[error]) == error


@pytest.mark.slow
def test_the_reason_quotes_what_pytest_found(project):
    project.commit(
        {"test_value.py": "def test_value():\n    n = int(open('value.txt').read())\n    assert n > 1\n"}
    )
    check = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -B -m pytest -q -p no:cacheprovider"
    project.new("--check", check).start(setting(1), 1, "--skip-proof")
    assert project.records("decision")[1]["reason"] == "Failed the check (exit code 1): assert 1 > 1"
