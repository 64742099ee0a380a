from tests.project import by_run


def test_a_diff_is_shown_as_text_and_cut_short(project, tmp_path):
    keep = "echo 90 > value.txt; (echo '<b>&'; seq 500) > zoo.txt"
    project.new(scope="*.txt").start(by_run(keep, "echo 95 > value.txt", "echo oops > value.txt"), 3)
    project.run("export", "--output", str(report := tmp_path / "report.html"))
    page = report.read_text()
    assert '-100</span><span class="added" data-line="1">+90</span>' in page
    assert ">+&lt;b&gt;&amp;</span>" in page
    assert (">+300<" in page, ">+500<" in page, page.count("Only the start is shown")) == (True, False, 1)
