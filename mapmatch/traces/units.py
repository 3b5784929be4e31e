"""Units that logs use, as multiples of mapmatch's own."""

KNOT = 1852 / 3600
