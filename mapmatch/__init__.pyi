from .traces.trace import Trace as Trace
