"""How text, numbers and times are spelt in cells."""
