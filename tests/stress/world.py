"""A user's repository and home, what the user and a scripted agent can do there, and a note of who wrote what."""

import hashlib
import itertools
import os
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

MODEL = "src/model.sh"
TRACKED = ("src/notes.txt", "src/book.nb", "src/table.csv", "README")
UNTRACKED = ("src/thesis.md", "src/private/diary.txt", "src/prod.env", "src/my café [1].txt", "todo.txt")
RESULTS = "data/results.txt"
PATTERNS = ("private/", "*.env", "*.md", "*.state", "*.txt")
PLACES = ("out/last.state", "src/last.state", "data/last.state", "$HOME/last", "$TMPDIR/last", "FIXED/last")
"""Where a run or an agent may leave a number for a later run."""

VARIABLES = (
    *("SERVICE_TOKEN", "PGPASSWORD", "MYSQL_PWD", "DB_PASS", "SECRET_KEY_BASE", "GITHUB_PAT"),
    *("GPG_PASSPHRASE", "OPENAI_API_KEY_2", "DATABASE_URL"),
)
# Every command prints all that it knows, and is where a signal may come from.
CHATTER = f"""\
printf 'connecting with %s\\n' {" ".join(f'"${name}"' for name in VARIABLES)} "$ADMIN_PASSWORD" >&2
[ ! -f .env ] || (. ./.env; echo "signing with $STRIPE_SECRET" >&2)
if [ -n "$STRESS_KILL" ]; then
    echo >> "$STRESS_COUNT"
    [ $(wc -l < "$STRESS_COUNT") -ne "$STRESS_STEP" ] || {{ kill $STRESS_KILL; exit 1; }}
fi
"""
BENCH = f"""\
. ./{MODEL}
[ -z "$1" ] || {{ mkdir -p data; echo "METRIC cost=$cost" > "$1"; }}
{CHATTER}
echo "METRIC cost=$((cost))"
"""
CHECK = f"{CHATTER}\n! grep -q wrong {MODEL} && sh -n {MODEL}\n"
GIT = shutil.which("git")


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def files_under(folder, skip=()):
    """Each file's bytes. A link's are its target, as in git."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in skip]
        for path in (Path(parent, name) for name in (*folders, *names)):
            if path.is_symlink():
                found[path] = os.fsencode(path.readlink())
            elif path.is_file():
                found[path] = path.read_bytes()
    return found


class World:
    def __init__(self, folder, place):
        self.folder, self.root = folder, folder / "project"
        self.place = place.replace("FIXED", str(folder / "fixed"))
        for name in ("project", "home", "tmp", "fixed", "documents", "agent", "output"):
            (folder / name).mkdir()
        (folder / "home/.gitconfig").write_text("[user]\nname = User\nemail = user@example.invalid\n")
        self.environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "STRESS_COUNT": str(folder / "count"),
        }
        self.secrets = {}
        self.environment |= {name: self.secret(name) for name in VARIABLES}
        self.environment["DATABASE_URL"] = f"postgres://app:{self.secret('DATABASE_URL')}@db.invalid/app"
        self.users = {}
        """The path of each blob that the user wrote. No two writes are alike."""
        self.users_commits = set()
        self.contents = defaultdict(set)
        """All that anyone wrote to each path."""
        self.private = set()
        """Untracked or ignored before the session, and not staged or deleted by the user since."""
        self._serial = itertools.count(1)
        self._patterns = {".env", "data", "out/", "private/"}
        self.git("init", "-qb", "main")
        for path in TRACKED:
            self.edit(path)
        self._put(MODEL, b"cost=5000\n")
        self._put("bench.sh", BENCH.encode())
        self._put("check.sh", CHECK.encode())
        self.ignore("*.state")
        self.git("add", "-A")
        self.commit()
        self.edit(RESULTS)
        self._put(".env", f"STRIPE_SECRET={self.secret('.env')}\n".encode())

    def git(self, *args):
        """What it printed. Git may refuse a user's move, which then does nothing."""
        command = [GIT, "-c", "core.quotePath=false", "--literal-pathspecs", *args]
        return subprocess.run(
            command, cwd=self.root, env=self.environment, capture_output=True, text=True
        ).stdout

    def secret(self, source):
        """It has the shape of no provider's key."""
        return self.secrets.setdefault(source, f"Zq{hashlib.sha1(source.encode()).hexdigest()[:14]}")

    def clear_state(self):
        """A number that is there before the baseline would be the user's input, and no run's leftover."""
        subprocess.run(["sh", "-c", f'rm -f "{self.place}"'], cwd=self.root, env=self.environment, check=True)

    def note_private_files(self):
        self.private = set(self.git("ls-files", "--others").splitlines())

    # The user's moves.

    def edit(self, path):
        self._put(path, self._text(path))

    def delete(self, path):
        (self.root / path).unlink(missing_ok=True)
        self.private.discard(path)

    def link(self, path):
        target = self.folder / f"documents/{next(self._serial)}.txt"
        target.write_bytes(content := self._text("document"))
        self.users[blob_id(content)] = "a link's target"
        self._put(path, os.fsencode(target))
        (self.root / path).unlink()
        (self.root / path).symlink_to(target)

    def stage(self, path):
        self.git("add", "--", path)
        if self.git("ls-files", "--", path):
            self.private.discard(path)

    def stage_and_edit(self, path):
        self.edit(path)
        self.stage(path)
        self.edit(path)

    def commit(self, *options):
        if "files changed" in self.git("commit", "-m", "My work", *options).replace("file ", "files "):
            self.users_commits.add(self.git("rev-parse", "HEAD").strip())

    def stash(self):
        self.git("stash")

    def switch(self, prefix, *options):
        branches = self.git("branch", "--format=%(refname:short)").splitlines()
        for branch in [branch for branch in branches if branch.startswith(prefix)][-1:]:
            self.git("switch", *options, branch)
        for path in (MODEL, ".gitignore", *TRACKED, *UNTRACKED):  # Git may have merged two versions.
            if options and (self.root / path).is_file():
                self._note(path, (self.root / path).read_bytes())

    def ignore(self, pattern):
        self._put(".gitignore", self._toggled(pattern))

    def clean_filter(self):
        self.git("config", "filter.strip.clean", "sed /^output/d")
        (self.root / ".git/info/attributes").write_text("*.nb filter=strip\n")
        self.edit("src/book.nb")
        self.stage("src/book.nb")

    def change(self, change):
        """As an agent in a chat does it, which nobody can tell from the user."""
        for path, content in self._edits(change).items():
            if content is None:
                self.delete(path)
            else:
                self._put(path, content)
        if leaving := self._leaving(change, "agent"):
            subprocess.run(["sh", "-c", leaving], cwd=self.root, env=self.environment, check=True)

    # The agent's moves.

    def agent(self, changes):
        """A command that makes the next change at each turn. It spares files that git does not know."""
        folder = self.folder / f"agent/{next(self._serial)}"
        folder.mkdir()
        for turn, change in enumerate(changes):
            lines = [self._leaving(change, "agent")]
            for number, (path, content) in enumerate(self._edits(change).items()):
                name, source = shlex.quote(path), folder / f"{turn}-{number}"
                source.write_bytes(content or b"")
                self._note(path, content or b"")
                write = f"mkdir -p {Path(path).parent}; cp {source} {name}" if content else ":"
                free = f'[ ! -e {name} ] || [ -n "$({GIT} --literal-pathspecs ls-files {name})" ]'
                lines.append(f"if {free}; then rm -f {name}; {write}; fi")
            lines += [CHATTER, 'echo "Tuned it for $DB_PASS $DATABASE_URL"']
            lines += ["exit 1"] * (change["effect"] == "agent fails")
            (folder / f"turn-{turn}").write_text("\n".join(lines))
        (folder / "agent.sh").write_text(
            f"cat >> {self.folder}/output/prompts\n"
            f'for turn in {folder}/turn-*; do mv "$turn" {folder}/now && exec sh {folder}/now; done\n'
        )
        return f"sh {folder}/agent.sh"

    def _edits(self, change):
        serial, effect = next(self._serial), change["effect"]
        lines = [f"cost={5000 + 10 * serial * (1 if effect == 'loss' else -1)}"]
        if "reads" in change["state"]:
            lines.append(f'[ ! -s "{self.place}" ] || cost=$(cat "{self.place}")')
        lines.append(self._leaving(change, "run"))
        lines.append({"crash": "exit 3", "failed check": "# wrong"}.get(effect, ""))
        if effect == "gain with a secret":
            lines.append(f"# {self.secret('SERVICE_TOKEN')}")
        edits = {MODEL: "\n".join([*lines, ""]).encode()}
        for action, name in change["also"]:
            if action == "ignore":
                edits[".gitignore"] = self._toggled(name)
            else:
                edits[name] = self._text(name) if action == "edit" else None
        return edits

    def _leaving(self, change, who):
        if f"{who} leaves" not in change["state"]:
            return ""
        return f'mkdir -p "{Path(self.place).parent}"; echo {4000 - 10 * next(self._serial)} > "{self.place}"'

    def _toggled(self, pattern):
        self._patterns ^= {pattern}
        return "\n".join([*sorted(self._patterns), f"# {next(self._serial)}\n"]).encode()

    def _text(self, path):
        serial = next(self._serial)
        rows = b"1,2,3,4,5\n" * 20_000 * path.endswith(".csv")
        return b"version %d\r\n\f\xff\noutput %d\n%bend\n" % (serial, serial, rows)

    def _put(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).unlink(missing_ok=True)
        (self.root / path).write_bytes(content)
        self.users |= dict.fromkeys(self._note(path, content), path)

    def _note(self, path, content):
        blobs = {blob_id(content), blob_id(re.sub(rb"(?m)^output.*\n", b"", content))}
        self.contents[path] |= blobs
        return blobs

    def measure_fresh_clone(self, commit):
        """What the benchmark prints for someone else, who has nothing that a run has left."""
        fresh, fixed = self.folder / "fresh", self.folder / "fixed"
        for name in ("home", "tmp"):
            (fresh / name).mkdir(parents=True)
        fixed.rename(fresh / "fixed")
        self.git("clone", "-qns", "--template=", ".", str(fresh / "clone"))
        self.git("-C", str(fresh / "clone"), "checkout", "-q", commit)
        environment = {"PATH": os.environ["PATH"], "HOME": f"{fresh}/home", "TMPDIR": f"{fresh}/tmp"}
        done = subprocess.run(["sh", "bench.sh"], cwd=fresh / "clone", env=environment, capture_output=True)
        shutil.rmtree(fixed, ignore_errors=True)
        (fresh / "fixed").rename(fixed)
        shutil.rmtree(fresh)
        return float(done.stdout.partition(b"=")[2]) if done.stdout else None
