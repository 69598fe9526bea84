"""From a sample of a table's cells to its `TableSpec`. This is the only place that guesses.

A column's content decides, and its header only supports that. Where two readings survive and give
different water, the outcome is a question. `source` samples each table, `roles` runs the decisions
in this order, and `table` writes them down:

- `separator`, `outline`: where the cells, the header and the rows of data are.
- `times`, `time_parts`, `slots`: which columns give the time, and which headers are times.
- `flags`, `meters`: which column marks estimates, which tells the meters apart, and whether the
  rows are of several sorts.
- `column_units`, `unit_words`, `source_unit`: each column's unit, and that of the whole source.
- `values`: which columns hold the water. `bystanders` finds those that are no meters, `relations`
  those that are computed from others, and `neighbours` those that are unlike the meters beside them.
- `marks`, `revising`: the decimal mark, and what changes once every row has been seen.
"""
