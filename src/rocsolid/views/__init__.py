"""What `plot`, `report` and `explain` do: gather records of bounded size from a result, and hand them to `display`.

A kind of result has a module here, with its `KINDS` of plot, their `chart` and its `report`. A command has its findings
already, and gets the report on those from `report_on`.
"""
