"""Spread work over this machine's cores or a dask cluster."""

from mapmatch.parallel.workers import Workers, core_count

__all__ = ["Workers", "core_count"]
