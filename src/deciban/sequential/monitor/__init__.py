"""A test in progress: its totals, its record and where it stands."""
