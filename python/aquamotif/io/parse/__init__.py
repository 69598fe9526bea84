"""From cells and their `TableSpec` to records. Nothing is guessed, and every row is checked."""
