"""Fails if modules import each other in a circle, even inside a function or only for a type.

import-linter's acyclic contract takes each sub-package as a whole, and so sees circles where no module is in one.
"""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

graph = grimp.build_graph("autoresearch_tui", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    TopologicalSorter(imports).prepare()
except CycleError as error:
    sys.exit("These import each other in a circle:\n  " + "\n  ".join(reversed(error.args[1])))
