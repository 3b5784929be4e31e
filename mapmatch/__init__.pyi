from .outputs.traces import write_traces as write_traces
from .traces.trace import Trace as Trace
