from .errors import InputError as InputError
from .frame import Frame as Frame
from .network import Network as Network
from .network import RoadClass as RoadClass
from .routing import Router as Router
