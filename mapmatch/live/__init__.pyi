from .navigator import Navigator as Navigator
from .online import OnlineMatcher as OnlineMatcher
from .updates import Leg as Leg
from .updates import Place as Place
from .updates import Update as Update
