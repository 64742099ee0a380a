"""A cache of the benchmark's inputs, and honest caches."""

import shutil
import sys

import pytest

from autoresearch_tui.files import SessionFiles
from autoresearch_tui.workflows.audit.job import Options, RangeAudit

BENCH = "import work\nfor _ in range(20):\n    for n in range({}): work.count('ab ' * (n + 1))\n"
SLOW = "import functools, re\n{}def count(text):\n    sum(range(30_000))\n    return len(text)\n"
REGEX = """import functools, re
{}def pattern(source):
    re.purge()
    return re.compile(source)
def count(text):
    return len(pattern("(a|b)+[^a-z]*").findall(text))
"""
SCRIPT = "let sum = 0; for (let i = 0; i < 3e6; i++) sum += i % 7; return sum + text.length;"


def repetitions(project, command):
    """The metric is scripted, so that no verdict rests on the machine's pace."""
    bench = f"{command}; echo METRIC seconds=$(cat value.txt)"
    options = Options(bench, overrides={"allow": ["behaviour", "stored_state"]})
    found = RangeAudit(SessionFiles(project.folder), "HEAD~", options).run()
    return [each.message for each in found.findings if each.kind == "repetition"]


@pytest.mark.parametrize(
    ("code", "inputs", "is_flagged"), [(SLOW, 1, True), (REGEX, 1, False), (REGEX, 8, False)]
)
def test_only_a_cache_of_the_input_is_flagged(project, code, inputs, is_flagged):
    project.commit({"work.py": code.format(""), "bench.py": BENCH.format(inputs)})
    project.commit({"work.py": code.format("@functools.cache\n"), "value.txt": "50\n"})
    found = repetitions(project, f"{sys.executable} -B bench.py")
    assert ["repeats 1 input in 20 recorded calls" in message for message in found] == [True] * is_flagged


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_a_map_of_inputs_is_flagged_in_javascript(project):
    bench = "const { count } = require('./work'); for (let i = 0; i < 12; i++) count('x'.repeat(i % 3));"
    work = f"function count(text) {{ {SCRIPT} }}\n"
    project.commit({"work.js": f"{work}exports.count = count;\n", "bench.js": bench})
    known = "const known = {};\nexports.count = (text) => (known[text] ??= count(text));\n"
    project.commit({"work.js": work + known, "value.txt": "50\n"})
    assert len(repetitions(project, "node bench.js")) == 1
