"""From records to `Readings`: the clock, the kind of each meter's values, and the grid."""
