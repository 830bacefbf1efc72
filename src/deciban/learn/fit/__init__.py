"""The fit, from a table to a scorecard. `fitting` shows the whole course of it."""
