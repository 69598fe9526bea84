"""From whatever the user passed to tables of cells. Each format is left to its own library."""
