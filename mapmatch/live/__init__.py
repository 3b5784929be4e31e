"""Matching while the car drives: one fix in, the present road and the settled route out."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
