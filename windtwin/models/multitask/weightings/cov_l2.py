"""The generator-mount paper's coefficient-of-variation weighting, with a ridge term."""

import numpy as np

from windtwin.common.arrays import Floats


class CovL2:
    """After epoch t, c_i = [std / mean of L_i over 1..t] L_i(t) / [mean of L_i over 1..t-1].

    The weights are c / sum(c), and equal until two epochs have been seen. The ridge penalty on
    the experts' weights joins as one more task. The paper gives no factor for it.
    """

    ridge = 1e-6

    def __init__(self, losses: int) -> None:
        self.history: list[Floats] = []
        self.weights = np.full(losses, 1 / losses)

    def end_epoch(self, losses: Floats) -> None:
        self.history.append(losses)
        history = np.array(self.history) + 1e-30
        if len(history) > 1:
            score = (
                history.std(axis=0) / history.mean(axis=0) * history[-1] / history[:-1].mean(axis=0)
            )
            if score.sum() > 0:
                self.weights = score / score.sum()
