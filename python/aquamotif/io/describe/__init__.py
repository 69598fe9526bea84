"""From a sample of a table's cells to its `TableSpec`. This is the only place that guesses.

A column's content decides, and its header only supports that. Where two readings survive and give
different water, the outcome is a question. `source` runs these decisions, in this order:

- `separator`, `outline`: where the cells, the header and the rows of data are.
- `times`, `slots`: which columns give the time, and which headers are times themselves.
- `meters`: which column tells the meters apart, and whether the rows are of several sorts.
- `column_units`, `unit_words`: each column's unit.
- `bystanders`, `relations`, `values`: which columns of numbers are no meters, which are computed
  from others, and so which hold the water.
- `marks`, `revising`: the decimal mark, and what changes once every row has been seen.
"""
