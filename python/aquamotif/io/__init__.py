"""From files and tables to `Readings`, in four stages.

- `sources` turns files, folders and frames into tables of cells.
- `describe` looks at a sample of them and makes a `TableSpec`. Only it guesses what a column is.
- `parse` follows the spec, checks it on every row, and gives records of meter, stamp and value.
- `place` decides the clock, the kinds and the grid from all records, and puts each meter on it.

`cells` knows how numbers and dates are spelt, `read` runs the stages, and `stream` runs them a
block of meters at a time.
"""
