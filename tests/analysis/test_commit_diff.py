import subprocess

import pytest

from autoresearch_tui.analysis.commit_diff import MAX_FILE_BYTES, MAX_FILES, MAX_LINES, read_commit_diff
from autoresearch_tui.errors import UserError


def latest(project):
    return read_commit_diff(project.folder, project.git("rev-parse", "--short", "HEAD"))


def test_lines_carry_their_numbers_and_text_that_looks_like_a_patch_stays_text(project):
    project.commit({"a.txt": "".join(f"line {n}\n" for n in range(1, 10)) + "-- a/x\n\nend"})
    project.commit({"a.txt": "".join(f"line {n}\n" for n in range(1, 10)) + "@@ -1 +1 @@\ndiff --git\n\nend"})
    (file,) = latest(project).files
    assert (file.path, file.added, file.removed) == ("a.txt", 2, 1)
    assert [(line.sign, line.number, line.text) for line in file.lines[3:]] == [
        (" ", 9, "line 9"),
        ("-", 10, "-- a/x"),
        ("+", 10, "@@ -1 +1 @@"),
        ("+", 11, "diff --git"),
        (" ", 12, ""),
        (" ", 13, "end"),
    ]


def test_each_kind_of_change_is_named_and_a_tools_own_log_comes_last(project):
    (project.folder / "other.txt").unlink()
    (project.folder / "bench.sh").chmod(0o755)
    (project.folder / "picture").write_bytes(b"\0\1\2")
    project.commit({"autoresearch.jsonl": "{}\n", "huge": "x" * (MAX_FILE_BYTES + 1), "-*[é]\n.py": "odd\n"})
    assert [(file.path, file.note, file.added) for file in latest(project).files] == [
        ("-*[é]\n.py", "new", 1),
        ("bench.sh", "new mode 100755", 0),
        ("huge", "too large to show", 0),
        ("other.txt", "deleted", 0),
        ("picture", "binary", 0),
        ("autoresearch.jsonl", "new", 1),
    ]


def test_a_huge_change_is_cut_so_that_every_listed_file_shows_its_start(project):
    project.commit({f"file-{n:02}": f"{n}\n" * 5000 for n in range(MAX_FILES + 3)})
    diff = latest(project)
    assert (len(diff.files), diff.more_files) == (MAX_FILES, 3)
    assert sum(len(file.lines) for file in diff.files) == MAX_LINES
    assert all(
        file.lines and (file.added, file.note) == (5000, "only its start is shown") for file in diff.files
    )


def test_a_first_commit_and_an_empty_one(project):
    assert [file.note for file in latest(project).files] == ["new"] * 3
    project.git("commit", "--allow-empty", "-qm", "nothing\n\nat all")
    assert (latest(project).subject, latest(project).files) == ("nothing", [])


@pytest.mark.parametrize(
    ("commit", "why"),
    [("--output=x", "names no commit"), ("HEAD", "names no commit"), ("abcdef1", "not in this repository")],
)
def test_only_a_known_hash_is_shown(project, commit, why):
    with pytest.raises(UserError, match=why):
        read_commit_diff(project.folder, commit)


def test_no_repository_and_a_shallow_one(project, tmp_path):
    project.commit({"value.txt": "1\n"})
    commit = project.git("rev-parse", "HEAD")
    with pytest.raises(UserError, match="no git repository"):
        read_commit_diff(tmp_path, commit)
    subprocess.run(["git", "clone", "-q", "--depth=1", project.root.as_uri(), tmp_path / "thin"], check=True)
    with pytest.raises(UserError, match="--unshallow"):
        read_commit_diff(tmp_path / "thin", commit)


def test_no_program_that_the_repository_names_is_run(project, tmp_path):
    project.commit({".gitattributes": "* diff=own\n"})
    project.commit({"value.txt": "1\n"})
    for setting in ("diff.external", "diff.own.command", "diff.own.textconv", "core.pager"):
        project.git("config", setting, f"touch {tmp_path}/ran; cat")
    assert [line.text for line in latest(project).files[0].lines[1:]] == ["100", "1"]
    assert not (tmp_path / "ran").exists()
