"""One module for each area. Its `rows()` yields bench.row.Row objects, and it may set COLUMNS."""
