import os

import pytest

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import find_logs, locate
from tests.journal.logs import KARPATHY, pi, save


def test_logs_come_newest_first(tmp_path):
    names = ["results.tsv", ".auto/log.jsonl", "ml/autoresearch/experiments.tsv", "dojo_results.tsv"]
    paths = [save(tmp_path, pi([]) if name.endswith("l") else KARPATHY, name) for name in names]
    for age, path in enumerate(paths):
        os.utime(path, (0, 1e9 - age))
    assert find_logs(tmp_path) == paths
    assert locate(tmp_path).log == paths[0]


def test_an_export_does_not_take_the_place_of_our_own_session(tmp_path):
    log = save(tmp_path, "", ".autoresearch/autoresearch.jsonl")
    os.utime(log, (0, 1e9))
    export = save(tmp_path, KARPATHY, "results.tsv")
    assert locate(tmp_path).log == export
    save(tmp_path, "", ".autoresearch/settings.toml")
    assert locate(tmp_path).log == log


def test_other_data_and_our_derived_files_are_not_logs(tmp_path):
    save(tmp_path, "city\tpeople\nOslo\t7\n", "results.tsv")
    save(tmp_path, "test,seconds,status\nlogin,2,pass\nlogout,1,fail\n", "test-results.csv")
    save(tmp_path, KARPATHY, "node_modules/x/results.tsv")
    save(tmp_path, KARPATHY, ".autoresearch/autoresearch-results.tsv")
    save(tmp_path, pi([(1, "keep")]), ".autoresearch/security/autoresearch.jsonl")
    log = save(tmp_path, "", ".autoresearch/autoresearch.jsonl")
    (tmp_path / "autoresearch.jsonl").symlink_to(log)
    assert find_logs(tmp_path) == [log]


def test_a_subfolder_finds_its_repositorys_log_and_no_other(tmp_path):
    save(tmp_path, KARPATHY, "results.tsv")
    inner = tmp_path / "project" / "src"
    inner.mkdir(parents=True)
    assert find_logs(inner) == []
    (tmp_path / "project" / ".git").mkdir()
    log = save(tmp_path, pi([]), "project/.auto/log.jsonl")
    source = locate(inner)
    assert (source.log, source.files.project) == (log, tmp_path / "project")


def test_an_empty_folder_gives_the_log_to_come_and_a_wrong_path_is_refused(tmp_path):
    assert locate(tmp_path).log == tmp_path / ".autoresearch" / "autoresearch.jsonl"
    with pytest.raises(UserError, match="does not exist"):
        locate(tmp_path / "nowhere")
