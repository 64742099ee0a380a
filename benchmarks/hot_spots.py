"""Plants one hot spot in each of ten projects, and counts how often `profile` puts it first.

Each has a cheaper decoy too. Those whose tools are missing count as misses.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PYTHON = shlex.quote(sys.executable)


class Fixture(NamedTuple):
    needs: tuple[str, ...]
    bench: str
    files: dict[str, str]
    """The first holds `planted`. Only those under src/ are in scope."""


def _python(planted: str) -> str:
    return (
        f"import re, time\n\n{planted}\n\n"
        "def tiny(n):\n    return n + 1\n\n"
        "def decoy():\n    for n in range(300_000):\n        tiny(n)\n\n"
        "def work(_=None):\n    decoy()\n    planted()\n"
    )


_LOOP = _python("def planted():\n    return sum([n * n % 7 for n in range(2_500_000)])")
_CALL = "from src.lib import work\nwork()\n"
_JS = """function planted() { let s = 0; for (let i = 0; i < 6e7; i++) s = (s + i) % 1009; return s; }
function decoy() { let s = 0; for (let i = 0; i < 1e7; i++) s = (s + i) % 1013; return s; }
function work() { return decoy() + planted(); }
"""
_C = """volatile long sink;
void decoy(void) { for (long i = 0; i < 15000000; i++) sink = (sink + i) % 1013; }
void planted(void)
{
    for (long i = 0; i < 80000000; i++) sink = (sink + i) % 1009;
}
"""
_CPP = """#include <algorithm>
#include <vector>
namespace shop {
struct Index {
    std::vector<unsigned> keys;
    void decoy(int n);
    void planted();
};
void Index::decoy(int n) { for (int i = 0; i < n; i++) keys.push_back(i * 2654435761u); }
void Index::planted() {
    for (int i = 0; i < 4; i++) { auto copy = keys; std::sort(copy.begin(), copy.end()); }
}
}
int main() { shop::Index index; index.decoy(300000); index.planted(); }
"""
FIXTURES = {
    "python_script": Fixture((), f"{PYTHON} bench.py", {"src/lib.py": _LOOP, "bench.py": _CALL}),
    "pytest_in_a_library": Fixture(
        (),
        f"PYTHONPATH=src {PYTHON} -m pytest -q -p no:cacheprovider",
        {
            "src/lib.py": _python("def planted():\n    return re.match(r'(a+)+b', 'a' * 22)"),
            "test_lib.py": "import lib\n\ndef test_work():\n    lib.work()\n",
        },
    ),
    "python_child": Fixture(
        (),
        f"{PYTHON} bench.py",
        {
            "src/lib.py": _python("def planted(n=31):\n    return n < 2 or planted(n - 1) + planted(n - 2)"),
            "child.py": _CALL,
            "bench.py": "import subprocess, sys\nsubprocess.run([sys.executable, 'child.py'], check=True)\n",
        },
    ),
    "python_pool": Fixture(
        (),
        f"{PYTHON} bench.py",
        {
            "src/lib.py": _LOOP,
            "bench.py": "import multiprocessing\nfrom src.lib import work\nif __name__ == '__main__':\n"
            "    with multiprocessing.Pool(2) as pool:\n        pool.map(work, [1, 2])\n",
        },
    ),
    "python_thread_that_waits": Fixture(
        (),
        f"{PYTHON} bench.py",
        {
            "src/lib.py": _python("def planted():\n    for _ in range(30):\n        time.sleep(0.01)"),
            "bench.py": "from concurrent.futures import ThreadPoolExecutor\nfrom src.lib import work\n"
            "ThreadPoolExecutor().submit(work).result()\n",
        },
    ),
    "node_script": Fixture(
        ("node",),
        "node bench.js",
        {"src/lib.js": _JS + "exports.work = work;\n", "bench.js": "require('./src/lib.js').work();\n"},
    ),
    "node_module_through_npm": Fixture(
        ("node", "npm"),
        "NODE_OPTIONS=--no-warnings npm run --no-update-notifier -s bench",
        {
            "src/lib.mjs": _JS + "export { work };\n",
            "bench.mjs": "import { work } from './src/lib.mjs';\nsetTimeout(work, 100);\n",
            "package.json": '{"scripts": {"bench": "node bench.mjs"}}',
        },
    ),
    "c_release_build": Fixture(
        ("perf", "cc"),
        "cc -O2 -o app main.c src/lib.c && ./app",
        {
            "src/lib.c": _C,
            "main.c": "void decoy(void), planted(void);\nint main(void) { decoy(); planted(); }\n",
        },
    ),
    "cpp_method_in_a_library": Fixture(
        ("perf", "c++"), "c++ -O1 -g -o app src/index.cpp && ./app", {"src/index.cpp": _CPP}
    ),
    "go_run": Fixture(
        ("perf", "go"),
        "go run ./src",
        {
            "src/main.go": "package main\n\nfunc planted() (s int) {\n\tfor i := 0; i < 80000000; i++ {\n"
            "\t\ts = (s + i) % 1009\n\t}\n\treturn\n}\n\nfunc decoy() (s int) {\n"
            "\tfor i := 0; i < 15000000; i++ {\n\t\ts = (s + i) % 1013\n\t}\n\treturn\n}\n\n"
            "func main() { println(decoy() + planted()) }\n",
            "go.mod": "module shop\n\ngo 1.18\n",
        },
    ),
}


def hot_spots(fixture: Fixture, folder: Path) -> list[dict]:
    def run(*command: str) -> str:
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    for name, content in fixture.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    run("git", "init", "-q")
    run("git", "add", ".")
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Start")
    tool = (sys.executable, "-m", "autoresearch_tui")
    run(*tool, "new", "faster", "--bench", fixture.bench, "--wall-time", "--scope", "src/**")
    return json.loads(run(*tool, "profile", "--json"))["hot_spots"]


def is_first(fixture: Fixture, spots: list[dict]) -> bool:
    return (
        bool(spots)
        and spots[0]["function"].endswith("planted")
        and spots[0]["file"] == next(iter(fixture.files))
    )


def main() -> None:
    found = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        for name, fixture in FIXTURES.items():
            spots = hot_spots(fixture, Path(scratch, name))
            found += is_first(fixture, spots)
            print(f"{name}: " + ", ".join(f"{spot['function']} {spot['share']:.0%}" for spot in spots[:3]))
    print(f"METRIC planted_first={found}")


if __name__ == "__main__":
    main()
