"""Okabe and Ito's colours, which colour-blind readers can tell apart. Each mark also has its own shape."""

import numpy as np

BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PURPLE, SKY, BLACK = "#cc79a7", "#56b4e9", "#000000"
SERIES = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK)
MARKERS = "os^DvPX"
DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (6, 1.5)))
COLOUR_MAP = "viridis"

INK, MUTED, GRID, LAND = "#1f2933", "#616e7c", "#e4e7eb", "#fafaf8"
ROAD, MAIN_ROAD = "#d5d8dc", "#bcc1c8"
TRUTH, OUTAGE = "#f7d488", "#b3e2d5"  # tints of orange and green, to lie under other marks
ROUTE, FIX, WRONG, REJECTED, RECKONED = BLUE, "#3e4c59", VERMILION, PURPLE, GREEN
CROWDED_FIX = "#7b8794"

# Relative widths, by RoadClass.
ROAD_WIDTHS = np.array([2.2, 2.2, 1.7, 1.7, 1.3, 1.0, 1.0, 1.0, 0.55, 0.55, 0.55, 0.55])
