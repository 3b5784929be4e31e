"""Logs in, matched files out."""
