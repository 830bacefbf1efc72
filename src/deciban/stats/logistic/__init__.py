"""Penalised logistic fits over bins, with the smoothing chosen by marginal likelihood.

`basis` writes each term's prior, `newton` fits, and `shifting` gives likelihood ratios with errors.
"""
