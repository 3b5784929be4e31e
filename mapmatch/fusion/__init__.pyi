from .live import Estimate as Estimate
from .live import Filter as Filter
from .logs import dead_reckon as dead_reckon
from .logs import fuse as fuse
from .settings import FusionSettings as FusionSettings
