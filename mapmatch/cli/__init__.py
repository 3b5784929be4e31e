"""The `mapmatch` command."""

from mapmatch.cli.frame import main

__all__ = ["main"]
