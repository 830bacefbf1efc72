"""Figures with a layout of their own, as plain SVG."""
