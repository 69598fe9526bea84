"""Readings on a time grid, and the words, units and sums that go with them."""
