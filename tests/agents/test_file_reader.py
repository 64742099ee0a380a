import re

import pytest
from mcp.server.mcpserver.exceptions import ToolError

from autoresearch_tui.agents.file_reader import list_files, read_file, search_files


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def test_lists_and_searches(project):
    project.write({"new/é.py": "-x = 1\n"})
    assert list_files("*.py") == "new/é.py\n"
    assert search_files("-x|mine") == "new/é.py:1:-x = 1\nother.txt:1:mine\n"
    assert search_files("absent") == "Nothing matches."
    with pytest.raises(ToolError):
        search_files("(")


def test_a_long_file_comes_in_parts_that_add_up(project):
    text = "".join(f"line {number}\n" for number in range(4000))
    project.write({"long.txt": text})
    first, next_line = re.fullmatch(r"(?s)(.*)\[The file goes on.*=(\d+)\.\]", read_file("long.txt")).groups()
    assert first + read_file("long.txt", int(next_line)) == text


@pytest.mark.parametrize("path", ["../outside.txt", "link", "missing", "."])
def test_reads_only_files_of_the_project(project, path):
    (project.root.parent / "outside.txt").write_text("theirs")
    (project.folder / "link").symlink_to("../outside.txt")
    with pytest.raises(ToolError, match="not a file in the project"):
        read_file(path)
