"""The workbench: a local page on the same results and figures as the command line."""
