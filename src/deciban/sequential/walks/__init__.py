"""The running weight of Wald's test, for each family."""
