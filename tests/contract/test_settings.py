import re

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_tui.contract.settings import Settings, load_settings, render_settings, save_setting
from autoresearch_tui.errors import UserError
from tests.strategies import made_of


def test_a_missing_file_and_a_fresh_one_both_give_the_defaults(files):
    assert load_settings(files) == Settings()
    files.settings.write_text(render_settings(Settings()))
    assert load_settings(files).model_dump(exclude_unset=True) == {"format": 1}


@pytest.mark.parametrize("key", list(Settings.model_fields)[1:])
def test_each_key_is_explained_and_valid_once_uncommented(files, key):
    text = render_settings(Settings())
    assert f"# {Settings.model_fields[key].description}\n# {key} = " in text
    files.settings.write_text(text.replace(f"# {key} = ", f"{key} = "))
    assert key in load_settings(files).model_fields_set


@hypothesis.settings(max_examples=30)
@given(
    text=made_of([*"'\"\\\n\r\t#=[]é😀\x1b\x7f\u2028", "'''", "\nsetup = 1"], 8).map("x".__add__),
    timeout=st.floats(0.01, 1),
)
def test_any_text_survives_writing_and_reading(files, text, timeout):
    settings = Settings(check=text, guardrails={text: 2.5}, link=[text], timeout=timeout)
    files.settings.write_text(render_settings(settings))
    assert load_settings(files) == settings
    save_setting(files, "setup", text)
    assert load_settings(files) == settings.overridden(setup=text)


@pytest.mark.parametrize(
    "saved",
    [
        'max_runs = 7\r\nlink = ["é"]'.encode("utf-8-sig"),
        'max_runs = 7\nlink = ["é"]\n'.encode("utf-16"),
        'Max-Runs = "7"\nLINK = "./é/"\ncheck = ""\n'.encode("cp1252"),
        '\u00a0max_runs\u00a0=\u00a07.0\nlink = ["é"]'.encode(),
    ],
    ids=["bom", "utf-16", "loosely typed", "pasted"],
)
def test_settings_read_the_same_however_they_are_saved(files, saved):
    files.settings.write_bytes(saved)
    assert load_settings(files) == Settings(max_runs=7, link=["é"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("timout = 5", "Did you mean `timeout`?"),
        ('metric = "t"', "belongs in the contract"),
        ("timeout = -1", "`timeout` cannot be -1: it should be greater than 0"),
        ("timeout = nan", "finite"),
        ("max_runs = true", "should be a number"),
        ("max_runs = 2.5", "`max_runs` cannot be 2.5"),
        ('min_effect = "1,5"', "should be a valid number"),
        ("min_effect = 1,5", "decimals with a point"),
        ("check = “make”", "straight quotes"),
        ('check = "make\u00a0test"', "no-break space"),
        ("```toml", "Markdown fence"),
        ("check = make test", 'key = "text"'),
        ('check = "make', 'key = "text"'),
        ('regex = "(\\d+)"', "single quotes"),
        ("regex = '('", "not a regular expression"),
        ('link = ["../data"]', "inside it"),
        ('guardrails = { memory = "a lot" }', "`guardrails` cannot be 'a lot'"),
        ("format = 2\nnew_key = 1", "Upgrade"),
        ("<<<<<<< HEAD", "merge conflict"),
        ('agent = "pi"', "set twice"),
        ("plateau = 1\nPlateau = 2", "set again further down"),
        ('agent_cmd = "x"', "Keep one"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cure(files, line, message):
    files.settings.write_text(f'# timeout = 1\nagent = "tuner"\n{line}\n')
    with pytest.raises(UserError, match=rf"settings\.toml, line 3: .*{re.escape(message)}"):
        load_settings(files)


def test_a_setting_under_a_header_is_not_taken_for_a_guardrail(files):
    files.settings.write_text("[guardrails]\nmemory = 5\nmax_runs = 9\n")
    with pytest.raises(UserError, match=r"line 3: `max_runs` stands under \[guardrails\]"):
        load_settings(files)


def test_overriding_validates_ignores_none_and_replaces_the_agent():
    saved = Settings(agent_cmd="./agent", plateau=3)
    assert saved.overridden(agent="pi", plateau=None, max_discards=0) == Settings(
        agent="pi", plateau=3, max_discards=0
    )
    with pytest.raises(UserError, match="`plateau` cannot be -1"):
        saved.overridden(plateau=-1)


def test_saving_touches_only_its_key(files):
    files.settings.write_text(
        "# mine\nMax-Runs = 3 # why\n# plateau = 10\n[guardrails]\nm = 5\n# timeout = 1\n"
    )
    save_setting(files, "max_runs", 4)
    save_setting(files, "plateau", 0)
    assert files.settings.read_text().startswith("# mine\nMax-Runs = 4 # why\nplateau = 0\n[guardrails]\n")
    for key, value in (("timeout", 9), ("agent", "pi"), ("agent_cmd", "x"), ("max_runs", None)):
        save_setting(files, key, value)
    assert load_settings(files) == Settings(plateau=0, timeout=9, agent_cmd="x", guardrails={"m": 5})


def test_a_refused_value_leaves_the_file_as_it_was(files):
    files.settings.write_text("timeout = 5\n")
    with pytest.raises(UserError):
        save_setting(files, "timeout", 0)
    assert files.settings.read_text() == "timeout = 5\n"
