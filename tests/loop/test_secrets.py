"""No secret is in anything that we write, and ordinary values are."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.measuring.answers.calls import show_answers
from autoresearch_tui.measuring.answers.comparison import Difference
from autoresearch_tui.redaction import MARK, learn_secrets, redact, redact_data
from autoresearch_tui.text import one_line, tail
from tests.project import by_run

NAMES = "PGPASSWORD MYSQL_PWD DB_PASS SECRET_KEY_BASE GITHUB_PAT GPG_PASSPHRASE OPENAI_API_KEY_2"
# In pieces, so that no scanner takes this file for a leak.
AWS_KEY = "AKIA" + "Q7RZ4XW2MB5TJ3LN"


def written(project, but=()):
    """All of our files and commit messages."""
    folders = (project.files.folder, project.files.summaries, project.root / ".git/autoresearch")
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    texts = {str(path): path.read_text(errors="replace") for path in paths if path.name not in but}
    return texts | {"commits": project.git("log", "--all", "--format=%B")}


def holding(secret, texts):
    return [name for name, text in texts.items() if secret in text]


@pytest.mark.slow
def test_a_session_writes_no_secret_and_its_commands_still_run_after_a_restart(project, monkeypatch):
    for number, name in enumerate(NAMES.split()):
        monkeypatch.setenv(name, f'zq{number}planted"value')
    monkeypatch.setenv("DATABASE_URL", "postgres://app:zq7planted%40url@db/shop")
    tell = f"echo {' '.join(f'${name}' for name in NAMES.split())} $DATABASE_URL $(cat conf/.env) {AWS_KEY}"
    check = (
        'API_TOKEN=zq8planted0check sh check.sh | cat; (TOKEN=zq8planted0check; exit 3) | cat; touch "built"'
    )
    project.commit(
        {
            ".gitignore": "conf\nbuilt\n",
            "tell.sh": tell,
            "check.sh": 'echo $API_TOKEN; test ${#API_TOKEN} = 16 && sh tell.sh && test "$(cat value.txt)" -gt 1',
        }
    )
    project.write({"conf/.env": "export BILLING='zq9planted0file' # live\nSTAGE=production\n"})
    project.new("--check", check, "--link", "conf/.env", bench="sh tell.sh; sh bench.sh")
    agent = by_run(*(f"echo {n} > value.txt; echo IDEA: $(sh tell.sh); sh tell.sh" for n in (1, 90, 80)))
    said = project.start(agent, 2).stderr + project.start(agent, 1).stderr
    assert project.outcomes()[1:] == ["failed_check", "gain", "gain"]
    said += project.run("finalize", "--no-measure", "--yes").stdout
    texts = written(project, but=["settings.toml"]) | {"said": said}
    assert holding("planted", texts) == holding(AWS_KEY, texts) == []
    assert f"postgres://app:{MARK}@db/shop" in texts["commits"]
    assert "STAGE=production" in texts["commits"]


@pytest.mark.slow
def test_a_token_in_a_benchmarks_name_stays_out_of_the_trailer(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "zq0planted!token")
    results = """printf '{"results": [{"command": "get %s", "mean": %s, "stddev": 0, "times": [1]}]}'"""
    project.commit({"bench.sh": f'{results} "$API_TOKEN" $(cat value.txt)'})
    project.new("--direction", "lower")
    for value in (90, 80):
        project.start(f"echo {value} > value.txt", 1)
    assert project.outcomes() == ["baseline", "gain", "gain"]
    assert holding("planted", written(project)) == []


def test_a_token_in_a_metrics_name_stays_out_of_the_log_and_the_audit_passes(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "zq0planted")
    project.commit({"bench.sh": 'echo "METRIC get_$API_TOKEN=$(cat value.txt)"'})
    project.new("--direction", "lower")
    said = project.start("echo 90 > value.txt", 1)
    assert project.outcomes() == ["baseline", "gain"]
    assert "audit failed" not in said.stdout + said.stderr
    assert holding("planted", written(project)) == []


def test_a_lesson_is_among_the_notes_that_search_reads(project):
    project.new()
    project.start("echo 90 > value.txt; echo LESSON: a walrus helps; echo Lower it", 1)
    assert load_session(locate(project.folder)).segment.runs[1].written_notes == {"lesson": "a walrus helps"}


def test_no_cut_of_an_answer_lets_part_of_a_key_through():
    for padding in range(0, 2100, 7):
        text = f"{'.' * padding} {AWS_KEY} {'.' * 50}"
        shown = show_answers({"result": text + "a"}, {"result": text + "b"}, "python")
        assert not set("Q7Z4XW") & set(
            re.sub(r"\(.*?\)", "", "".join(shown)) + Difference("f", text, text, text).report
        )


@pytest.mark.parametrize("in_a_chat", [False, True])
def test_a_keep_that_adds_a_secret_is_flagged_and_not_recommended(project, monkeypatch, in_a_chat):
    monkeypatch.setenv("DB_PASS", "zq0planted0value")
    project.commit({"other.txt": f"{AWS_KEY}\n"})
    project.new("--scope", "notes.cfg")
    change = "echo 90 > value.txt; cat other.txt > notes.cfg; echo $DB_PASS >> notes.cfg"
    if in_a_chat:
        project.run("experiment", "-m", "baseline")
        subprocess.run(change, shell=True, cwd=project.folder, check=True)
        project.run("experiment", "-m", "use zq0planted0value")
    else:
        project.start(change, 1)
    flag = project.records("decision")[1]["flag"]
    assert (flag[:12], flag[-8:]) == ("notes.cfg:2:", "(secret)")
    assert project.best("notes.cfg") == f"{AWS_KEY}\nzq0planted0value"
    said = project.run("finalize", "--yes", *["--no-measure"] * in_a_chat).stdout
    assert "hold a secret" in said
    assert "git merge" not in said
    assert "planted" not in project.run("export", "--format", "html").stdout
    assert holding("planted", written(project)) == []
    project.run("unflag", "2")
    assert "git merge" in project.run("finalize", "--yes", "--no-measure").stdout


def test_security_reports_where_a_password_is_and_not_what(project):
    code = 'PASSWORD = "zq0planted"\nconnect(user="app", passwd="sesame")\neval(x) if pwd == "tulip" else 0\n'
    project.commit({"app.py": code})

    def scan():
        said = project.run("security", "0").stdout
        texts = written(project) | {"said": said}
        assert [holding(word, texts) for word in ("planted", "sesame", "tulip")] == [[], [], []]
        return json.loads((project.files.security / "ledger.json").read_text())["findings"]

    findings = scan()
    assert f'connect(user="app", passwd="{MARK}")' in [finding["code"] for finding in findings]
    assert scan() == findings
    assert (project.folder / "app.py").read_text() == code


def test_ordinary_values_survive(monkeypatch, tmp_path):
    commit = "9f2c41d07be35a68c1d2e3f4a5b6c7d8e9f01234"
    ordinary = {
        "PWD": str(tmp_path),
        "OLDPWD": "/no/such/folder1",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path),
        "PASSWORD_FILE": "conf/password1.txt",
        "MAX_TOKEN": "12345678.25",
        "CACHE_KEY": commit,
        "DB_PASS": "postgres",
        "API_KEY": "test",
        "MODEL": "sk-learn-random-forest-classifier",
        "TOKENIZER": "bert-base-uncased",
    }
    for name, value in ordinary.items():
        monkeypatch.setenv(name, value)
    (tmp_path / ".env").write_text("MODEL=large-2025-01-01\nAPI=https://example.org/v1\nLEVEL=information\n")
    learn_secrets([tmp_path], ["sort --key position1 && TOKEN=$OTHER_TOKEN run --passes 12345678"])
    text = " ".join(
        [*ordinary.values(), (tmp_path / ".env").read_text(), "position1 $OTHER_TOKEN task-" + commit]
    )
    assert redact(text) == text


@pytest.mark.parametrize(
    "value", ["hunter2", "pw12", "p@ss", "tulip", "root", "abc", "4821", "20260101", "$ecr3t"]
)
@pytest.mark.parametrize("name", ["DB_PASS", "CARD_PIN"])
def test_a_short_secret_goes_where_it_can_be_told(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    places = [f"{name}=%s", f'{{"{name}": "%s"}}', "password: %s.", "run --password %s", "pg://app:%s@db"]
    places += ["curl -u me:%s x", "mysql -p%s", "Bearer %s"]
    is_sure = value == "hunter2" or (name == "DB_PASS" and value in ("pw12", "p@ss", "tulip", "$ecr3t"))
    places += ["%s", "login with %s failed"] * is_sure
    assert [redact(place % value) for place in places] == [place % MARK for place in places]


def test_metrics_whose_names_are_taken_for_secrets_stay_apart(project, monkeypatch):
    monkeypatch.setenv("FIRST_KEY", "training_cost")
    monkeypatch.setenv("SECOND_KEY", "top1_accuracy")
    bench = "echo METRIC ${FIRST_KEY}=$(cat value.txt); echo METRIC ${SECOND_KEY}=5"
    project.new("--direction", "lower", bench=bench).run("start", "0", "--agent-cmd", "true")
    assert project.records("result")[0]["value"] == 100


def test_short_secrets_spoil_no_ordinary_text(monkeypatch):
    variables = (
        "DB_PASS=4821 A_PASS=crash B_PASS=pw12 API_KEY=test USE_AUTH=true MAX_TOKEN=4096 PWD=/tmp LED_PIN=13"
    )
    variables += " PW_BROWSER=webkit TOKEN_BUDGET=2048 S3_KEY=v1.2 CPU_PIN=0-3,8"
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    text = 'METRIC size=4821 {"pass": 4821, "s": "crash"} crash/x.py apw123 the key test; mkdir -p test '
    text += variables[variables.index("USE_AUTH") : variables.index("S3_KEY")] + "v1.2 on 0-3,8"
    assert redact(text) == text
    assert redact_data({"crash": "crash"}) == {"crash": "crash"}


@pytest.mark.parametrize(
    "command",
    [
        "run --password 'zq0 planted'",
        "run --api-key=zq0planted",
        'curl -H "Authorization: Bearer zq0planted" x',
        "curl -H 'X-Api-Key: zq0planted' x",
        "curl -u me:zq0planted x",
        'curl "x/?a=1&token=zq0planted"',
        "psql postgres://me:replanted@db",
        "psql postgres://me:planted@db",
        "DB_PASS=planted run",
    ],
)
def test_a_secret_in_a_command_is_learnt(command):
    learn_secrets(commands=[command])
    assert "planted" not in redact(command)


@given(st.integers(0, 60), st.integers(5, 80), st.sampled_from([AWS_KEY, "glpat-" + "Q7RZ4XW2MB5TJ3LNab9x"]))
def test_no_cut_lets_part_of_a_key_through(padding, limit, key):
    text = f"{'.' * padding} {key} {'.' * padding}"
    assert not set("Q7RZ4XW2MB5TJ3LN") & set(one_line(text, limit) + tail(text, limit=limit))


def test_ordinary_text_does_not_wait_for_the_library():
    text = (
        "BenchmarkParseLargeInput-8 AUTORESEARCH_FAILED_STAGES summary-2026-01-01T10-50-11 " + "9f2c41d0" * 5
    )
    code = f"import sys, autoresearch_tui.text as t; t.one_line({text!r}); print('detect_secrets' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
