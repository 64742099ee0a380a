import shlex
import subprocess
import sys

import pytest

from autoresearch_tui.cli.parser import parse
from autoresearch_tui.contract.setting_fields import SettingFields, flags
from autoresearch_tui.contract.settings import Settings

FLAGS = dict(flag for name in SettingFields.__annotations__ for flag in flags(name))


@pytest.mark.parametrize("name", FLAGS)
def test_each_flag_sets_its_setting_and_no_other(name):
    flag = FLAGS[name]
    value = {"": "", "NAME:PCT...": "memory:3"}.get(flag.takes, "3")
    command = "start" if flag.group == "loop" else "new goal"
    given = parse(shlex.split(f"{command} {flag.spelling} {value}"))[1].settings
    assert list(given) == [name]
    assert getattr(Settings().overridden(**given), name) == given[name] != getattr(Settings(), name)


def test_help_with_flags_of_settings_does_not_load_pydantic():
    command = [sys.executable, "-X", "importtime", "-m", "autoresearch_tui", "start", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--max-discards N" in ran.stdout
    assert "pydantic" not in ran.stderr
