"""From a trace to a route, one module per stage."""
