"""Pictures of matches, scorers and sweeps. They need no display, and leave matplotlib's settings alone."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
