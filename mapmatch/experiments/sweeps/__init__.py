"""Sweeps: vary settings, choose the best on tuning drives and report it on held-out ones."""
