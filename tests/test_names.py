import ast
from collections import Counter
from pathlib import Path

import autoresearch_tui


def test_no_class_name_is_used_twice():
    modules = (ast.parse(path.read_bytes()) for path in Path(autoresearch_tui.__file__).parent.rglob("*.py"))
    names = Counter(
        node.name.lstrip("_")
        for module in modules
        for node in ast.walk(module)
        if isinstance(node, ast.ClassDef)
    )
    assert names["UserError"] == 1
    assert {name for name, count in names.items() if count > 1} == set()
