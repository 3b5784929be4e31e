"""Scenarios, metrics and sweeps."""
