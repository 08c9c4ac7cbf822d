"""A perceptron for each task, with learnt exchanges between them."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.layers import Stacked, dense
from windtwin.models.multitask.settings import NetworkSettings


class Stitch(nn.Module):
    """h_k = sum over j of A_kj h_j. A starts near the identity, so that the streams differ."""

    def __init__(self, tasks: int, members: int) -> None:
        super().__init__()
        self.exchange = nn.Parameter((0.9 * torch.eye(tasks) + 0.1 / tasks).repeat(members, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        streams = x.unflatten(0, (-1, len(self.exchange)))
        return torch.einsum("mkj,jmrw->kmrw", self.exchange, streams).flatten(0, 1)


class CrossStitch(Architecture):
    def __init__(self, inputs: int, tasks: int, members: int, settings: NetworkSettings) -> None:
        super().__init__(tasks, members)
        self.hidden = nn.Sequential()
        for sizes in pairwise((inputs, *settings.expert_layers)):
            self.hidden.extend([dense(tasks * members, sizes), Stitch(tasks, members)])
        self.towers = Stacked(tasks * members, settings.expert_layers[-1], 1)

    def trunk(self, x: Tensor) -> Tensor:
        return self.hidden(x)

    def shared(self) -> list[nn.Module]:
        return [self.hidden]
