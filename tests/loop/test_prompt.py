"""What the agent is told."""

from tests.project import Project, setting


def section(prompt, title):
    return prompt.partition(f"# {title}")[2].partition("\n#")[0]


def test_it_holds_the_commands_the_metric_the_output_and_the_nearest_misses(tmp_path):
    project = Project(tmp_path / "repo", "inner")
    project.commit({"unseen.sh": 'echo "private words"; sh bench.sh\n'})
    options = ("--check", "test -s value.txt", "--holdout", "sh unseen.sh", "--min-effect", "5")
    project.new(*options, bench='echo "read $(cat value.txt)"; sh bench.sh')
    assert "first metric that the benchmark gives" in section(project.run("context").stdout, "Metrics")
    project.start(setting(80, 79, 500, 81, 90, 70), 6)
    prompt = project.prompt(7)
    assert "cost; lower is better" in section(prompt, "Metrics")
    commands = section(prompt, "The commands")
    assert all(text in commands for text in ("test -s value.txt", "sh bench.sh", "read 80\nMETRIC cost=80"))
    assert "A gain under 5" in prompt
    misses = section(prompt, "The nearest misses").splitlines()
    assert [line for line in misses if line.startswith("+")][1::2] == ["+79", "+81", "+90"]
    assert "+++ b/value.txt" in misses
    assert "unseen" not in prompt
    assert "private" not in prompt


def test_long_output_commands_and_diffs_are_cut_short(project):
    project.new("--scope", "other.txt", "--check", "true " + "x" * 20_000, bench="seq 50000; sh bench.sh")
    project.start("echo $((100 + AUTORESEARCH_RUN)) > value.txt; seq 50000 > other.txt", 4)
    assert project.prompt(5).count("(cut short)") == 4
    assert len(project.prompt(5)) < 10_000
