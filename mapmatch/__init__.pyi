from .matching.matcher import Matcher as Matcher
from .matching.result import MatchResult as MatchResult
from .matching.status import Status as Status
from .outputs.results import write_results as write_results
from .outputs.traces import write_traces as write_traces
from .traces.reading import read_traces as read_traces
from .traces.trace import Trace as Trace
