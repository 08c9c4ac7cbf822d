"""The generator-mount paper's coefficient-of-variation weighting, with a ridge term."""

import torch
from torch import Tensor

from windtwin.models.multitask.architectures.base import Architecture, weights_of
from windtwin.models.multitask.layers import by_member
from windtwin.models.multitask.weightings.base import TINY, Weighting

RIDGE = 1e-6  # the paper gives no factor


class CovL2(Weighting):
    """After epoch t, c_i = [std / mean of L_i over 1..t] L_i(t) / [mean of L_i over 1..t-1].

    The weights are c / sum(c), and equal until two epochs have been seen. The ridge penalty on
    the experts' weights, as it stands at the end of each epoch, joins as one more task.
    """

    def __init__(self, network: Architecture) -> None:
        super().__init__(network)
        self.penalised = weights_of(network.experts())
        self.epochs = 0
        self.sum, self.sum_of_squares = torch.zeros(2, network.members, network.tasks + 1).double()
        self._share_out(torch.ones_like(self.sum))

    def backward(self, losses: Tensor) -> None:
        super().backward(losses)
        for weight, slope in zip(self.penalised, self.ridge_slopes, strict=True):
            assert weight.grad is not None
            weight.grad.addcmul_(weight.detach(), slope)

    def end_epoch(self, losses: Tensor) -> None:
        squares = by_member(self.penalised, self.network.members).detach().square()
        latest = torch.column_stack([losses, RIDGE * squares.sum(dim=1)]).double() + TINY
        earlier_mean = self.sum / max(self.epochs, 1)
        self.epochs += 1
        self.sum += latest
        self.sum_of_squares += latest**2
        if self.epochs > 1:
            variation = (self.epochs * self.sum_of_squares / self.sum**2 - 1).clamp(min=0).sqrt()
            self._share_out(variation * latest / earlier_mean + TINY)

    def _share_out(self, scores: Tensor) -> None:
        shares = (scores / scores.sum(dim=1, keepdim=True)).float()
        self.weights, slope = shares[:, :-1], 2 * RIDGE * shares[:, -1, None, None]
        self.ridge_slopes = [slope.repeat(len(w) // len(slope), 1, 1) for w in self.penalised]
