import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from autoresearch_tui import jsonc
from autoresearch_tui.cli.commands.tools import HOSTS
from autoresearch_tui.errors import UserError
from autoresearch_tui.hosts.install.changes import PlannedChange, apply
from tests.project import PROGRAM, Project
from tests.terminal import Terminal

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
THEIR_JSON = (
    '{\r\n\t// my theme\r\n\t"theme": "dark", /* always */\r\n\t"mcpServers": {},\r\n\t"packages": ["npm:x"],'
    f'\r\n\t"hooks": {{"PreToolUse": [{json.dumps(THEIR_HOOK)}]}}\r\n}}'
)
THEIR_TOML = '# mine\nmodel = "m"  # fast\n\n[mcp_servers.docs]\ncommand = "docs"'
THEIRS = {
    **dict.fromkeys((".claude/settings.json", ".claude/settings.local.json", ".claude.json"), THEIR_JSON),
    **dict.fromkeys((".pi/settings.json", ".pi/agent/settings.json", ".mcp.json"), THEIR_JSON),
    **dict.fromkeys((".gemini/settings.json", ".codex/hooks.json"), THEIR_JSON),
    ".codex/config.toml": THEIR_TOML,
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return home


def everything(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts or path.name == "exclude")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def put(folder, name, content):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("host", HOSTS)
def test_a_project_stays_clean_and_undo_leaves_no_trace(host, project, tmp_path, home):
    before = everything(tmp_path)
    shown = project.run("install", host, "--dry-run").stdout
    assert everything(tmp_path) == before
    assert project.run("install", host).stdout == shown
    installed = everything(tmp_path)
    for path in (path for path, content in installed.items() if content != before.get(path, False)):
        assert f" {path.relative_to(project.folder)}\n" in shown
    assert not list(home.iterdir())
    assert project.git("status", "--porcelain", "-uall") == ""
    assert "Already installed" in project.run("install", host).stderr
    assert everything(tmp_path) == installed
    project.run("install", host, "--undo")
    assert everything(tmp_path) == before
    assert "Nothing to undo" in project.run("install", host, "--undo").stderr


@pytest.mark.slow
@pytest.mark.parametrize("scope", [[], ["--global"]])
def test_the_users_settings_survive_all_hosts_and_come_back_byte_for_byte(scope, project, tmp_path, home):
    folder = home if scope else project.folder
    for name, text in THEIRS.items():
        put(folder, name, text)
    before = everything(tmp_path)
    for host in HOSTS:
        project.run("install", host, *scope)
    text = (folder / ".claude" / ("settings.json" if scope else "settings.local.json")).read_bytes().decode()
    assert '// my theme\r\n\t"theme": "dark", /* always */' in text
    theirs, ours = jsonc.parse(text).value["hooks"]["PreToolUse"]
    assert theirs == THEIR_HOOK
    assert f"{sys.executable} -P -m autoresearch_tui.hosts.guard 604800" in ours["hooks"][0]["command"]
    assert ours["hooks"][0]["timeout"] > 604800, "the guard gives up before the host does"
    config = (folder / ".codex/config.toml").read_text()
    assert config.startswith(THEIR_TOML)
    server = tomllib.loads(config)["mcp_servers"]["autoresearch"]
    assert ("default_tools_approval_mode" in server) == (not scope)
    for host in HOSTS:
        project.run("install", host, *scope, "--undo")
    after = everything(tmp_path)
    assert {path: content for path, content in after.items() if content is not False} == {
        path: content for path, content in before.items() if content is not False
    }


def test_undo_keeps_what_the_user_changed_since(project):
    project.run("install", "codex")
    hooks, config = project.folder / ".codex/hooks.json", project.folder / ".codex/config.toml"
    settings = json.loads(hooks.read_text())
    settings["hooks"]["PreToolUse"].append(THEIR_HOOK)
    hooks.write_text(json.dumps(settings))
    config.write_text(config.read_text() + "enabled = false\n\n[tui]\nnotify = true\n")
    skill = put(project.folder, ".codex/skills/autoresearch/SKILL.md", "my own words")
    assert "has been edited" in project.run("install", "codex", code=1).stderr
    assert "which has been edited" in project.run("install", "codex", "--undo").stdout
    assert json.loads(hooks.read_text()) == {"hooks": {"PreToolUse": [THEIR_HOOK]}}
    assert tomllib.loads(config.read_text()) == {"tui": {"notify": True}}
    assert skill.read_text() == "my own words"


@pytest.mark.parametrize("host", ["gemini", "codex", "pi"])
def test_installing_from_another_python_replaces_the_old_one(host, project, tmp_path, monkeypatch):
    before = everything(tmp_path)
    with monkeypatch.context() as old:
        old.setattr(sys, "executable", "/old env/bin/python")
        project.run("install", host)
    project.run("install", host)
    written = b"".join(filter(None, everything(tmp_path).values()))
    assert b"/old env" not in written
    assert sys.executable.encode() in written
    project.run("install", host, "--undo")
    assert everything(tmp_path) == before


@pytest.mark.parametrize(
    ("host", "name", "content", "complaint"),
    [
        ("gemini", ".gemini/settings.json", '{\n"a": 1\n"b": 2}', "is not valid JSON (line 3"),
        ("gemini", ".gemini/settings.json", "[]", "does not hold a JSON object"),
        ("gemini", ".gemini/settings.json", '{"hooks": []}', "`hooks` that is not an object"),
        ("pi", ".pi/settings.json", '{"packages": "x"}', "`packages` that is not a list"),
        ("pi", ".pi/settings.json", "{}".encode("utf-16"), "is not in UTF-8"),
        ("claude", ".mcp.json", '{"mcpServers": {"autoresearch": {"command": "x"}}}', "already has another"),
        ("codex", ".codex/config.toml", "model = ", "is not valid TOML"),
        ("codex", ".codex/config.toml", "[mcp_servers.autoresearch]\ncommand = 'x'", "already has another"),
        ("claude", ".claude/skills/autoresearch/SKILL.md", "theirs", "belongs to something else"),
        ("pi", ".pi/autoresearch-tui.receipt.json", '{"files": {"../value.txt": ""}}', "is damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_nothing_changes(host, name, content, complaint, project):
    path = put(project.folder, name, content)
    before = everything(project.folder)
    said = project.run("install", host, code=1).stderr
    assert f"{path} " in said
    assert complaint in said
    assert everything(project.folder) == before


@pytest.mark.parametrize(
    "text", ["mcp_servers = { docs = { command = 'd' } }\n", "\ufeffa = 1\r\n", "", "\n"]
)
def test_toml_in_other_shapes(text, project):
    config = put(project.folder, ".codex/config.toml", text)
    project.run("install", "codex")
    assert tomllib.loads(config.read_text("utf-8-sig"))["mcp_servers"]["autoresearch"]["required"]
    project.run("install", "codex", "--undo")
    assert tomllib.loads(config.read_text("utf-8-sig")) == tomllib.loads(text.lstrip("\ufeff"))


def test_committed_settings_are_never_edited(project, home):
    project.commit({".gemini/settings.json": "{}", ".mcp.json": "{}"})
    assert "install gemini --global" in project.run("install", "gemini", code=1).stderr
    project.run("install", "claude")
    private = json.loads((home / ".claude.json").read_text())
    assert "autoresearch" in private["projects"][str(project.folder)]["mcpServers"]
    assert project.git("status", "--porcelain") == ""
    project.run("install", "claude", "--undo")
    assert not list(home.iterdir())


def test_a_project_in_an_oddly_named_subfolder_stays_clean(tmp_path):
    project = Project(tmp_path / "repository", "apps/[id] *")
    project.run("install", "claude")
    assert (project.folder / ".mcp.json").exists()
    assert project.git("status", "--porcelain") == ""


def test_a_linked_private_file_stays_linked_and_private_and_its_keys_unshown(project, home):
    real = put(home, "dotfiles/gemini.json", '{"mcpServers": {"x": {"env": {"TOKEN": "hunter2-hunter2"}}}}')
    real.chmod(0o600)
    (link := home / ".gemini/settings.json").parent.mkdir()
    link.symlink_to(real)
    assert "hunter2" not in project.run("install", "gemini", "--global").stdout
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert set(json.loads(real.read_text())["mcpServers"]) == {"x", "autoresearch"}


@pytest.mark.parametrize(("answer", "code"), [("n", 1), ("y", 0)])
def test_on_a_terminal_it_asks(project, answer, code):
    with Terminal([*PROGRAM, "install", "pi"], cwd=project.folder) as terminal:
        terminal.wait_for("Make these changes?")
        assert not (project.folder / ".pi").exists()
        terminal.press(answer, "enter")
        assert terminal.wait_for_exit() == code
    assert (project.folder / ".pi").exists() == (answer == "y")


def test_changes_are_made_all_or_none(home):
    settings = put(home, "settings", "old")
    first = PlannedChange(settings, b"old", b"new")
    with pytest.raises(FileExistsError):
        apply([first, PlannedChange(home / "a", None, b""), PlannedChange(home / "a/b", None, b"")])
    with pytest.raises(UserError, match="has changed meanwhile"):
        apply([first, PlannedChange(home / "gone", b"was here", b"")])
    assert everything(home) == {settings: b"old"}


@pytest.mark.parametrize("on_path", [False, True])
def test_it_says_when_the_agent_would_not_find_the_command(project, tmp_path, monkeypatch, on_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    if on_path:
        (programs / "autoresearch-tui").touch(0o755)
    monkeypatch.setenv("PATH", str(programs))
    assert ("on its PATH" in project.run("install", "pi").stderr) != on_path


@pytest.mark.parametrize(("host", "event"), [("claude", "PreToolUse"), ("gemini", "BeforeTool")])
def test_a_guard_that_cannot_start_blocks_where_there_is_something_to_guard(host, event, project, home):
    project.run("install", host, "--global")
    (entry,) = json.loads((home / f".{host}/settings.json").read_text())["hooks"][event]
    working = entry["hooks"][0]["command"]
    broken = working.replace(sys.executable, "/gone/python")
    (below := project.folder / "src").mkdir()

    def exit_code(command, call="ls"):
        request = json.dumps({"tool_name": "Bash", "tool_input": {"command": call}, "cwd": str(below)})
        return subprocess.run(
            ["sh", "-c", command], input=request.encode(), cwd=below, check=False
        ).returncode

    assert exit_code(broken) == 0
    put(project.folder, ".autoresearch/.autoresearch-off", "")
    assert exit_code(broken) == 2
    project.files.pause_sentinel.unlink()
    project.new()
    assert (exit_code(broken), exit_code(working), exit_code(working, "git reset --hard")) == (2, 0, 2)
