"""A document, and a shell script in place of the model, driven through the real command line."""

import json
from pathlib import Path

from autoresearch_tui.workflows.autoreason.records import list_tournaments, read_tournament

PLAN = "# Plan\n\nShip the importer in May.\n"
TASK = "A launch plan for engineers. It must name an owner."
# Each prompt is kept as $P. `prefer WORD...` ranks the versions by the first of these words that each holds.
PRELUDE = r"""
P=$(mktemp "$0.prompts/$AUTORESEARCH_ROLE.XXXXXX"); cat > "$P"
prefer() {
  awk -v words="$* ." 'BEGIN { n = split(words, word) } /^## / { label = ($2 == "Version") ? $3 : "" }
    label { text[label] = text[label] $0 }
    END { printf "Weighed.\nRANKING:"; for (i = 1; i <= n; i++) for (j = 1; j <= 3; j++) {
      l = substr("XYZ", j, 1); if (l in text && text[l] ~ word[i] && !done[l]++) printf " %s,", l } }' "$P"
}
"""
ROLES = {
    "author": "echo 'Ship it, said the author.'",
    "critic": "echo '1. Nobody owns it.'",
    "reviser": r"printf '# Plan\n\nShip the importer in May. Ops owns it.\n'",
    "synthesizer": r"printf '# Plan\n\nShip the importer soon.\n'",
    "judge": "prefer Ops May",
}


class Stage:
    def __init__(self, project):
        self.project, self.document = project, project.folder / "plan.md"
        self.script = project.root.parent / "model.sh"
        self.flag = project.root.parent / "flag"
        self._prompts = Path(f"{self.script}.prompts")
        self._prompts.mkdir()
        project.commit({"plan.md": PLAN})
        self.cast()

    def cast(self, **roles):
        """Unless told otherwise, the revision wins the first pass and then stays."""
        cases = "".join(f"{role}) {step}\n;;\n" for role, step in (ROLES | roles).items())
        self.script.write_text(f"{PRELUDE}FLAG='{self.flag}'\ncase $AUTORESEARCH_ROLE in\n{cases}esac\n")
        return self

    def command(self, *options, file="plan.md", task=TASK):
        return ["autoreason", file, "--agent-cmd", f"sh {self.script}", "--task", task, *map(str, options)]

    def play(self, *options, code=0, **what):
        """The JSON, with stderr under `said`."""
        done = self.project.run(*self.command("--json", *options, **what), code=code)
        return json.loads(done.stdout or "{}") | {"said": done.stderr}

    def prompts(self, role=""):
        return [path.read_text() for path in self._prompts.glob(f"{role}*")]

    @property
    def folder(self):
        return list_tournaments(self.project.files)[0].folder

    @property
    def record(self):
        return read_tournament(self.folder) if list_tournaments(self.project.files) else None

    @property
    def final(self):
        return (self.folder / "final.md").read_text()
