import ast
import inspect
import random

import pytest

from autoresearch_tui.agents import endpoint
from autoresearch_tui.agents.excerpts import function_at, pages

C = """static int hot(int);
static int
hot(int n)
{
#if FAST
    n++;
#endif
    return n;
}
int cold(void) { return hot(1); }""".splitlines()


@pytest.mark.parametrize("line", [0, 3, 4, 8])
def test_a_c_function_is_found_from_any_of_its_lines(line):
    assert function_at(C, "hot", line) == range(2, 9)


def test_python_functions_end_where_the_parser_says():
    source = inspect.getsource(endpoint)
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    found = [function_at(source.splitlines(), node.name, node.lineno) for node in functions]
    assert found == [range(node.lineno - 1, node.end_lineno) for node in functions]


def test_pages_hold_each_line_that_fits_once():
    chance = random.Random(1)
    for _ in range(100):
        lines = ["x" * chance.randrange(60) for _ in range(chance.randrange(40))]
        found = pages(lines, 0, 50)
        assert [index for page in found for index in page] == [n for n, x in enumerate(lines) if len(x) < 50]
        assert all(sum(len(lines[index]) + 1 for index in page) <= 50 for page in found)
