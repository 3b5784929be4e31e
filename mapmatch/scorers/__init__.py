"""Models that score a road from a fix's distance and heading difference."""
