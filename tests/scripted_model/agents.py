"""A real coding agent whose model is scripted.

    def test_something(tmp_path, monkeypatch):
        with agent_under_test("pi", tmp_path, monkeypatch) as pi:
            pi.model.script(*pi.write("value.txt", "90\\n"), Call("ls", {"path": "."}), Say("set 90"))
            ...  # Start `pi.program`, or pass `--agent pi`: this process's environment now leads to it.
            assert "set the value" in pi.model.requests[0].text

The agent is the pinned copy from scripts/install_agents.sh, and the test is skipped without one. It gets a
throw-away HOME, a dummy key and none of your variables, and its default model is the scripted one.
`openai` needs no installed copy.
"""

import json
import os
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.scripted_model.server import ScriptedModel
from tests.scripted_model.steps import Call

# Read on import, because each test starts without our variables.
INSTALLED = Path(
    os.environ.get("AUTORESEARCH_TEST_AGENTS") or Path(__file__).parents[2] / ".agents-under-test"
).resolve()
# What takes seconds of CPU, as opencode and Gemini CLI do to start, is left to `make test-all-agents`.
ALL_AGENTS = bool(os.environ.get("AUTORESEARCH_TEST_ALL_AGENTS"))
all_agents_only = pytest.mark.skipif(not ALL_AGENTS, reason="slow: set AUTORESEARCH_TEST_ALL_AGENTS=1")
KEY = "sk-dummy-key-for-the-scripted-model"
PRICES = {"input": 3, "output": 15}  # Dollars for a million tokens.
KEPT_VARIABLES = ("PATH", "LANG", "LC_", "TMPDIR", "GIT_", "XDG_CACHE_HOME", "PYTEST_", "AUTORESEARCH_")


@dataclass(frozen=True)
class AgentUnderTest:
    name: str
    program: Path
    home: Path
    model: ScriptedModel

    def write(self, path, text):
        """The steps that replace a file with this agent's own tools."""
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return {
            "pi": [Call("write", {"path": path, "content": text})],
            "claude": [
                Call("Read", {"file_path": path}),
                Call("Write", {"file_path": path, "content": text}),
            ],
            "codex": [Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")],
            "opencode": [Call("write", {"filePath": path, "content": text})],
            "gemini": [Call("write_file", {"file_path": path, "content": text})],
        }[self.name]

    def shell(self, command):
        """The step that runs a command."""
        return {
            "pi": Call("bash", {"command": command}),
            "claude": Call("Bash", {"command": command}),
            "codex": Call("exec_command", {"cmd": command}),
            "opencode": Call("bash", {"command": command, "description": "a command"}),
            "gemini": Call("run_shell_command", {"command": command}),
        }[self.name]

    def mcp(self, server, tool, arguments):
        """The step that calls an MCP server's tool."""
        if self.name in ("pi", "codex"):
            server = server.replace("-", "_")
        if self.name == "codex":
            return Call(tool, arguments, namespace=f"mcp__{server}")
        names = {"opencode": f"{server}_{tool}", "gemini": f"mcp_{server}_{tool}"}
        return Call(names.get(self.name, f"mcp__{server}__{tool}"), arguments)


@contextmanager
def agent_under_test(name, tmp_path, monkeypatch):
    home, programs = tmp_path / f"{name}-home", tmp_path / f"{name}-bin"
    home.mkdir()
    programs.mkdir()
    for program in () if name == "openai" else (name, "node"):
        if not (INSTALLED / "bin" / program).exists():
            pytest.skip(f"needs a pinned copy of {name}: run scripts/install_agents.sh {name}")
        (programs / program).symlink_to(INSTALLED / "bin" / program)
    with ScriptedModel() as model:
        variables, files = _configuration(name, model.url)
        for path, content in files.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(content if isinstance(content, str) else json.dumps(content))
        for variable in [variable for variable in os.environ if not variable.startswith(KEPT_VARIABLES)]:
            monkeypatch.delenv(variable)
        variables |= {"HOME": str(home), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        # Update checks and telemetry end at the scripted model, which forwards nothing.
        variables |= {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1,localhost"}
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        yield AgentUnderTest(name, programs / name, home, model)


def _configuration(name, url):
    """The variables, and the files in HOME, that point an agent at the model."""
    if name == "pi":
        cost = {**PRICES, "cacheRead": 0.3, "cacheWrite": 0}
        models = [{"id": "scripted", "cost": cost}, {"id": "other", "cost": cost}]
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
        return {"PI_OFFLINE": "1"}, {
            ".pi/agent/models.json": {"providers": {"local": provider}},
            ".pi/agent/settings.json": {"defaultProvider": "local", "defaultModel": "scripted"},
        }
    if name == "claude":
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, **quiet}, {}
    if name == "codex":
        config = (
            'model_provider = "local"\n[analytics]\nenabled = false\n[features]\nplugins = false\n'
            f'[model_providers.local]\nname = "local"\nbase_url = "{url}/v1"\n'
            'env_key = "LOCAL_API_KEY"\nwire_api = "responses"\n'
        )
        return {"LOCAL_API_KEY": KEY}, {".codex/config.toml": config}
    if name == "opencode":
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {model: {"cost": {**PRICES, "cache_read": 0.3}} for model in ("scripted", "other")},
        }
        quiet = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        config = {"provider": {"local": provider}, "model": "local/scripted"}
        return {**quiet, "npm_config_offline": "true"}, {".config/opencode/opencode.json": config}
    if name == "gemini":
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "model": {"name": "gemini-2.5-flash"},
        }
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}, {".gemini/settings.json": settings}
    return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY}, {}
