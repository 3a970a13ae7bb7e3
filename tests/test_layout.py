"""What import-linter does not check."""

from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("exarch", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules - {"exarch"}}
    assert "exarch.bureau" in list(TopologicalSorter(imports).static_order())
