"""The kinds of finding, and their written form."""
