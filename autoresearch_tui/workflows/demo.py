"""Makes the demo: a small SQLite import in a git repository of its own, with a session for the tuner."""

import random
import shlex
import shutil
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from autoresearch_tui.contract.scaffold import slug, write_session
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.metric import Direction
from autoresearch_tui.system.git import Git, require_git

GOAL = "Speed up the SQLite import"

_TEMPLATE = Path(__file__).with_name("demo_project")
# Few enough that calibration and the first keep, some 50 benchmark runs, fit in 15 seconds.
_ORDERS = 3000
_PRODUCTS = 600
_CUSTOMERS = 2000
_FALLBACK_IDENTITY = {"user.name": "autoresearch-tui demo", "user.email": "demo@example.invalid"}


def create_demo(folder: Path | None = None) -> SessionFiles:
    """Fills an empty or new folder; by default a temporary one, which stays for the user to inspect."""
    require_git()
    try:
        project = _empty_folder(folder)
        _copy_template(project)
        _write_sample_data(project / "data")
    except OSError as error:
        problem = f"Cannot make the demo in {folder or tempfile.gettempdir()}: {error.strerror}."
        raise UserError(problem, "Choose another folder with --dir.") from error
    _commit(project)
    files = SessionFiles(project)
    # The check may skip the slow search for packages. The benchmark may not, or it could not be profiled.
    python = f"{shlex.quote(sys.executable)} -B -E -S"
    settings = Settings().overridden(
        branch=f"autoresearch/{slug(GOAL)}",
        check=f"{python} -m shop.check",
        agent="tuner",
        max_runs=40,
        max_minutes=10,
        max_discards=0,
        plateau=0,
        retest=False,  # One retest can take longer than all the rest.
    )
    write_session(
        files,
        GOAL,
        bench=f"{shlex.quote(sys.executable)} -B -m shop.bench",
        metric="import_cpu_ms",
        direction=Direction.LOWER,
        unit="ms",
        scope=["shop/importer.py"],
        off_limits=["shop/bench.py", "shop/check.py", "data/"],
        settings=settings,
    )
    return files


def _empty_folder(folder: Path | None) -> Path:
    if folder is None:
        return Path(tempfile.mkdtemp(prefix="autoresearch-demo-")).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(
            f"{folder} exists and is not an empty folder.", "Give --dir a new folder, or leave it out."
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def _copy_template(project: Path) -> None:
    # Contents only: an installed package may be read-only, and holds bytecode.
    for source in (*_TEMPLATE.glob("*.md"), *_TEMPLATE.glob("*/*.py")):
        target = project / source.relative_to(_TEMPLATE)
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(source, target)
    (project / ".gitignore").write_text("__pycache__/\n")


def _write_sample_data(data: Path) -> None:
    rng = random.Random(0)
    prices = {
        f"SKU-{number}": rng.randrange(99, 20000) for number in rng.sample(range(10000, 100000), _PRODUCTS)
    }
    products = list(prices)
    rows = ["id,placed,customer,product,quantity,price"]
    for number in range(1, _ORDERS + 1):
        placed = datetime(2024, 1, 1) + timedelta(seconds=rng.randrange(366 * 86400))
        customer, product = f"customer-{rng.randrange(_CUSTOMERS)}", rng.choice(products)
        rows.append(f"{number},{placed},{customer},{product},{rng.randint(1, 5)},{prices[product] / 100:.2f}")
    data.mkdir()
    (data / "orders.csv").write_text("\n".join(rows) + "\n")
    # A few products have left the catalogue, so the import has orders to leave out.
    (data / "catalogue.txt").write_text("\n".join(sorted(products[10:])) + "\n")


def _commit(project: Path) -> None:
    git = Git(project)
    git.run("init", "--initial-branch=main", "--template=")
    # In the repository's own settings, so that they hold for the loop's commits too.
    git.run("config", "commit.gpgSign", "false")
    git.run("config", "core.autocrlf", "false")
    for key, value in _FALLBACK_IDENTITY.items():
        if not git.ask("config", key):
            git.run("config", key, value)
    git.run("add", "--force", ".")  # The user's global ignore rules may name data/ or *.csv.
    git.run("commit", "--message", "Import the shop's orders into SQLite")
