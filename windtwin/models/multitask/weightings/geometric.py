"""The geometric mean of the losses."""

from torch import Tensor

from windtwin.models.multitask.weightings.base import TINY, Weighting


class Geometric(Weighting):
    """loss = (product of L_i)^(1/T), whose gradient is that of weights w_i = loss / (T L_i)."""

    def backward(self, losses: Tensor) -> None:
        values = losses.detach() + TINY
        mean = values.log().mean(dim=1, keepdim=True).exp()
        self.weights = mean / (self.network.tasks * values)
        super().backward(losses)
