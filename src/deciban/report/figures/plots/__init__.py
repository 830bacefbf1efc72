"""Figures with two axes, drawn by Vega-Lite."""
