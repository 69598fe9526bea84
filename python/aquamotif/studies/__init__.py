"""A module or folder for each question that a utility asks of its readings, and `analyze`."""
