"""What to do and what to test, given a weighed case."""
