import numpy as np


class Cone:
    def score(self, inputs):
        distance, heading = inputs.T
        return 8.5 - 0.5 * np.hypot(distance / 5, heading / 10)
