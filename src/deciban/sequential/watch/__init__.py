"""Giving a test the rows of tables and pipes, in order and each only once."""
