from autoresearch_tui.system.process import run
from autoresearch_tui.system.process_output import Backlog


def test_a_flood_arrives_whole_in_blocks_and_only_its_newest_lines_are_shown(tmp_path):
    blocks, shown = [], []
    run(
        "seq 1 300000; printf 'a\\r\\nb\\rend'",
        cwd=tmp_path,
        on_text=lambda text, _: blocks.append(text),
        on_line=lambda line, _: shown.append(line),
    )
    lines = [line for block in blocks for line in block.split("\n")]
    assert lines == [*map(str, range(1, 300_001)), "a", "b", "end"]
    assert shown[-100:] == lines[-100:]
    assert len(blocks) + len(shown) < 30_000


def test_a_backlog_is_read_only_when_it_is_full_or_asked_for():
    read = []
    backlog = Backlog(read.append, limit=2500)
    for text in (texts := [letter * 1000 for letter in "abc"]):
        backlog.add(text, False)
    assert read == texts[:1]
    backlog.flush()
    assert read == texts
