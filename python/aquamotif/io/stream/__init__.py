"""Sources too large to hold: read in pieces, regrouped into blocks of meters, and summarised."""
