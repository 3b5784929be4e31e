from .measures import Stretches as Stretches
from .measures import judge as judge
from .measures import right_fixes as right_fixes
from .measures import route_error as route_error
from .scenario import Scenario as Scenario
from .scenario_files import bundled_scenarios as bundled_scenarios
from .scenario_files import load_scenario as load_scenario
