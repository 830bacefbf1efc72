"""Weighing one case, choosing what to do next, and screening a population."""

from deciban.case.case import Case, load_case, parse_case
from deciban.case.constructors import Finding, Together
from deciban.case.screening import screen

__all__ = ["Case", "Finding", "Together", "load_case", "parse_case", "screen"]
