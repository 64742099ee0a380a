import json

import pytest

from autoresearch_tui.analysis.watch import Watch, load_session
from autoresearch_tui.decoding import decode
from autoresearch_tui.files import append_lines, decode_typed, read_end, read_typed_file
from autoresearch_tui.journal.discovery import locate
from autoresearch_tui.journal.repair import repair_log, validate_log
from autoresearch_tui.journal.run_record import read_run_record
from autoresearch_tui.workflows.autoreason.documents import write_document

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
TEXTS = [
    "- naïve\n",
    "µs",
    "so „groß“ schön\n",
    "«\xa0créé\xa0» à\n",
    "\x1b[31mMETRIC x=1\x1b[0m\n",
    "1\t€ ····\n",
]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_short_texts_read_right_and_give_their_bytes_back(encoding):
    for text in TEXTS:
        found = decode(data := text.encode(encoding))
        assert (decode_typed(data), found.text.encode(found.encoding)) == (text, data)


def test_a_stray_byte_spoils_no_other_line(tmp_path):
    (path := tmp_path / "goal.md").write_bytes("5 µs\nx".encode() + b"\xe9\n")
    assert read_typed_file(path) == "5 µs\nxé\n"


def test_a_log_that_is_caught_amid_a_character_stays_utf_8(tmp_path):
    data = "commit\tms\tstatus\tdescription\naaaaaa1\t5\tkeep\té → 🙂\n".encode()
    for size in range(data.index("é".encode()) + 2, len(data)):
        (log := tmp_path / f"{size}.tsv").write_bytes(data[:size])
        watch = Watch(locate(log))
        watch.poll()
        assert (watch.session.segment.runs[0].description[0], watch.session.problems) == ("é", [])
        with log.open("ab") as file:
            file.write(data[size:])
        watch.poll()
        assert (watch.session.segment.runs[0].description, watch.session.problems) == ("é → 🙂", [])


@pytest.mark.parametrize(
    ("text", "encoding", "taken"),
    [
        ("减少内存分配", "gbk", "Windows-1252"),
        ("быстрее", "cp1251", "Windows-1252"),
        ("、キャッシュ", "shift_jis", "Latin-1"),
    ],
)
def test_a_log_in_another_encoding_says_which_was_taken(tmp_path, text, encoding, taken):
    table = f"commit\tms\tstatus\tdescription\naaaaaa1\t5\tkeep\tbase\naaaaaa2\t4\tkeep\t{text}"
    (log := tmp_path / "results.tsv").write_bytes(table.encode(encoding))
    report = validate_log(log)
    assert not report.problems[0].is_damage
    assert (
        report.runs,
        [(p.line, p.message.split(".")[0]) for p in report.problems],
    ) == (2, [(3, f"Not Unicode, so read as {taken}")])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_what_is_added_to_a_backlog_reads_back(tmp_path, encoding):
    (path := tmp_path / "ideas.md").write_bytes("- café".encode(encoding))
    append_lines(path, ["- 5 µs"])
    assert path.read_bytes() == "- café\n- 5 µs\n".encode(encoding)
    append_lines(path, ["- a → b"])
    assert read_end(path) == "- café\n- 5 µs\n- a → b\n"
    assert read_end(path, size=len("s\n- a → b\n".encode())) == "- a → b\n"


def test_a_document_keeps_windows_1252_while_it_can(tmp_path):
    (path := tmp_path / "essay.md").write_bytes(b"caf\xe9\r\n")
    write_document(path, "thé\n", tmp_path / "saved")
    assert path.read_bytes() == b"th\xe9\r\n"
    write_document(path, "thé →\n", tmp_path / "saved")
    assert path.read_bytes() == "thé →\r\n".encode()


def test_repair_keeps_the_text_of_lines_in_either_encoding(tmp_path):
    fields = {"type": "config", "schema_version": 1, "name": "café", "metric": "ms", "direction": "lower"}
    config = json.dumps(fields | {"created_at": "2026-01-01T00:00:00Z"}, ensure_ascii=False) + "\n"
    (log := tmp_path / "autoresearch.jsonl").write_bytes(
        config.encode("cp1252") + b"oops\n" + config.encode()
    )
    repair_log(log, None)
    assert log.read_bytes() == 2 * config.encode()


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_detail_of_a_run_reads_as_the_run_does(tmp_path, encoding, newline):
    rows = ["commit\tms\tstatus\tdescription", "aaaaaa1\t5\tkeep\tcafé…", "aaaaaa2\t4\tkeep\t5 µs", ""]
    (log := tmp_path / "results.tsv").write_bytes(newline.join(rows).encode(encoding))
    runs = load_session(locate(log)).segment.runs
    assert [read_run_record(log, run).text for run in runs] == rows[1:3]


def test_a_backlog_that_must_become_utf_8_keeps_its_link_and_rights(tmp_path):
    (real := tmp_path / "notes.md").write_bytes(b"- caf\xe9\n")
    real.chmod(0o640)
    (link := tmp_path / "ideas.md").symlink_to(real)
    append_lines(link, ["- a → b"])
    assert (real.read_bytes().decode(), real.stat().st_mode & 0o777) == ("- café\n- a → b\n", 0o640)
