"""Laying out sections as one page and a folder of tables. It knows no study by name."""
