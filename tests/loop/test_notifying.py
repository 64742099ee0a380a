"""Word for a user who is away, sent to a server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from autoresearch_tui.redaction import redact
from tests.project import PATIENCE, setting, wait_until
from tests.ui.screen import dashboard

KEY = "k3y0fTheChat"
TABLE = "commit\tloss\tstatus\tdescription\na1b2c3d\t10\tkeep\tbaseline\nb2c3d4e\t8\tkeep\twider\n"
CRASH = "c3d4e5f\t0\tcrash\tdeeper\n"


@pytest.fixture
def phone(monkeypatch):
    """The messages that arrive. Its URL comes after one that fails."""
    pytest.importorskip("apprise")
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            messages.extend([] if "broken" in self.path else [body["message"]])
            self.send_response(500 if "broken" in self.path else 200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"json://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("AUTORESEARCH_NOTIFY", f"{url}/broken/{KEY} {url}/{KEY}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield messages
        server.shutdown()


def hook_into(project, path):
    settings = project.files.settings
    settings.parent.mkdir(exist_ok=True)
    rest = settings.read_text() if settings.exists() else ""
    settings.write_text(f'after_hook = "cat >> {path}"\n{rest}')
    path.touch()
    return lambda: [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.slow
def test_a_headless_loop_tells_of_a_question_while_it_waits_and_of_its_end(project, phone, tmp_path):
    told = hook_into(project.new(), tmp_path / "told")
    agent = project.script(f"env > {tmp_path}/env; {setting(90)}")
    with project.spawn("start", "1", "--ask-before-keep", "--agent-cmd", agent) as loop:
        try:
            wait_until(lambda: (phone and told()) or loop.poll() is not None)
            project.run("answer", "keep")
            said = loop.communicate(timeout=PATIENCE)[1]
        finally:
            loop.kill()
    assert loop.returncode == 0, said
    assert [(m["event"], m.get("kind")) for m in told()] == [
        ("attention", "question"),
        ("after", None),
        ("stop", None),
    ]
    question, ending = phone
    assert question.startswith("Run 2 waits for your answer")
    assert (ending[:8], "+10.0%" in ending, told()[-1]["gain_pct"]) == ("Stopped:", True, pytest.approx(10))
    assert "URL 1 of AUTORESEARCH_NOTIFY was not delivered" in said
    assert KEY not in said + (tmp_path / "env").read_text() + redact(f"posted to /{KEY}")


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_two_dashboards_on_another_tools_log_tell_once(project, phone, tmp_path, anyio_backend):
    told, log = hook_into(project, tmp_path / "told"), project.folder / "results.tsv"
    log.write_text(TABLE + CRASH * 3)  # No news to whoever opens it.
    async with dashboard(log, (80, 24)) as first:
        await first.shows("Run this hook?")
        await first.press("y")
        async with dashboard(log, (80, 24)) as second:
            await second.pilot.pause(0.5)
            assert "Run this hook?" not in second.text
            with log.open("a") as file:
                file.write("d4e5f6a\t5\tkeep\tbetter\n" + CRASH * 4)
            await second.until(lambda: phone and told())
            await second.pilot.pause(1)
    [message], [event] = phone, told()
    assert (message.splitlines()[0], "+50.0%" in message) == ("4 crashes in a row", True)
    assert (event["event"], event["kind"], event["best"]) == ("attention", "crashes", 5)


def test_doctor_sends_a_test_only_when_asked(project, phone, monkeypatch):
    assert "not tried" in project.run("doctor").stdout
    assert phone == []
    shown = project.run("doctor", "--notify", code=1).stdout
    assert (len(phone), "URL 1 of" in shown, "URL 2 of" in shown, KEY in shown) == (1, True, False, False)
    monkeypatch.setenv("AUTORESEARCH_NOTIFY", f"nonsense-{KEY}")
    assert "not one that Apprise can use" in project.run("doctor", "--notify", code=1).stdout
