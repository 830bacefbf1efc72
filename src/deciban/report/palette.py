"""The colours and type of every figure. The series stay apart under colour blindness."""

FONT = "Liberation Sans, Arial, Helvetica, sans-serif"

PAPER = "#ffffff"
INK = "#1c2530"
MUTED = "#566170"
GREY = "#aab3be"
GRID = "#dde2e8"
BLUE = "#1763aa"
ORANGE = "#c2570c"
GREEN = "#0f8566"
PURPLE = "#8a4fb3"
GOLD = "#9a7b00"
ROSE = "#c23b73"

SERIES = (BLUE, ORANGE, GREEN, PURPLE, GOLD, ROSE, MUTED)

DARK = {
    PAPER: "#14181d",
    INK: "#e6eaef",
    MUTED: "#a3adba",
    GREY: "#5d6875",
    GRID: "#333b45",
    BLUE: "#6db3f2",
    ORANGE: "#f5a05c",
    GREEN: "#4fd1ab",
    PURPLE: "#c79bea",
    GOLD: "#e0c34a",
    ROSE: "#f28ab4",
}
"""What each colour becomes on a dark page."""


def series_colour(index: int) -> str:
    return SERIES[index % len(SERIES)]
