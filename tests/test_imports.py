"""No module imports itself, by any way round. Late imports and those for type checking count too."""

from graphlib import TopologicalSorter

import grimp


def test_the_modules_have_no_import_cycle():
    graph = grimp.build_graph("rocsolid", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100
