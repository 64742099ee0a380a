"""The pinned pi, with a scripted model on loopback in place of a provider."""

import json

from benchmarks.compare.lab import Lab
from tests.scripted_model.agents import INSTALLED, KEY
from tests.scripted_model.server import Request, ScriptedModel
from tests.scripted_model.steps import Call, Say

PI = INSTALLED / "bin/pi"


def connect(lab: Lab, model: ScriptedModel) -> None:
    """Points the next pi that starts in this lab at the model, which as a proxy forwards nothing."""
    # A context this large is never compacted, which would take a request out of the script.
    models = [{"id": "scripted", "contextWindow": 10_000_000}]
    provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
    files = {
        "models.json": {"providers": {"local": provider}},
        "settings.json": {"defaultProvider": "local", "defaultModel": "scripted"},
    }
    lab.write(lab.home / ".pi/agent", {name: json.dumps(content) for name, content in files.items()})
    lab.environment |= {
        "PI_OFFLINE": "1",
        "HTTP_PROXY": model.url,
        "HTTPS_PROXY": model.url,
        "NO_PROXY": "127.0.0.1,localhost",
    }


def last_result(request: Request) -> str | None:
    """What the tool call before this request returned, if there was one."""
    message = request.body["messages"][-1]
    return str(message["content"]) if message["role"] == "tool" else None


def take_one_step(lab: Lab, model: ScriptedModel) -> str:
    """A command in which pi makes the next edit and exits."""

    def answer(request: Request) -> Call | Say:
        result = last_result(request)
        return Call("bash", {"command": lab.agent}) if result is None else Say(result)

    model.script(then=answer)
    return f"{PI} --print 'Make the next change.' < /dev/null"
