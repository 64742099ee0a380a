from tests.project import setting


def test_a_check_that_fails_once_on_the_unchanged_code_is_named_and_the_loop_goes_on(project, tmp_path):
    project.new("--check", f"[ -e {tmp_path}/ran ] || {{ touch {tmp_path}/ran; echo test_clock; exit 1; }}")
    said = project.start(setting(90), 1).stderr
    assert "the check is flaky" in said
    assert "test_clock" in said
    assert project.outcomes() == ["baseline", "gain"]
