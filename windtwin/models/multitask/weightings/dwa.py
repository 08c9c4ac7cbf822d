"""Dynamic weight averaging."""

from torch import Tensor

from windtwin.models.multitask.weightings.base import TINY, Weighting

TEMPERATURE = 2.0


class Dwa(Weighting):
    """In epoch e, w = T softmax(r / 2) with r_i = L_i(e-1) / L_i(e-2); until then w = 1."""

    previous: Tensor | None = None

    def end_epoch(self, losses: Tensor) -> None:
        if self.previous is not None:
            rates = losses / (self.previous + TINY)
            self.weights = self.network.tasks * (rates / TEMPERATURE).softmax(dim=1)
        self.previous = losses
