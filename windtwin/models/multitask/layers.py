"""Layers that run many experts or towers, of many networks, as one batched product.

A *member* is one whole network: a seed or a fold. Members share nothing. Tensors are shaped
(copies x members, rows, width), where a copy is one expert or one task's tower.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


class Stacked(nn.Module):
    """`count` independent linear layers, which start as torch.nn.Linear does."""

    def __init__(self, count: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(count, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(count, 1, outputs).uniform_(-bound, bound))

    def forward(self, x: Tensor) -> Tensor:
        if len(x) < len(self.weight):  # all copies read their member's one stream
            x = x.repeat(len(self.weight) // len(x), 1, 1)
        return torch.baddbmm(self.bias, x, self.weight)


class LstmStep(nn.Module):
    """An LSTM layer on a sequence of length one, since a design is not a sequence.

    From a zero state the recurrent weights and forget gate have no effect, which leaves
    h = sigmoid(o) tanh(sigmoid(i) tanh(g)).
    """

    def __init__(self, count: int, inputs: int, width: int) -> None:
        super().__init__()
        self.gates = Stacked(count, inputs, 3 * width)

    def forward(self, x: Tensor) -> Tensor:
        i, g, o = self.gates(x).chunk(3, dim=-1)
        return o.sigmoid() * (i.sigmoid() * g.tanh()).tanh()


def dense(count: int, widths: Sequence[int], activation: type = nn.ReLU) -> nn.Sequential:
    """A perceptron through `widths`, of which the first is the input's."""
    pairs = [(Stacked(count, *sizes), activation()) for sizes in pairwise(widths)]
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def dense_towers(count: int, widths: Sequence[int]) -> nn.Sequential:
    return nn.Sequential(*dense(count, widths), Stacked(count, widths[-1], 1))


def lstm_towers(count: int, widths: Sequence[int]) -> nn.Sequential:
    steps = [LstmStep(count, *sizes) for sizes in pairwise(widths)]
    return nn.Sequential(*steps, Stacked(count, widths[-1], 1))


def mix(logits: Tensor, experts: Tensor, members: int) -> Tensor:
    """For each gate k, sum over experts e of softmax(logits_k)_e expert_e."""
    gates = logits.unflatten(0, (-1, members)).permute(3, 0, 1, 2).softmax(dim=0)
    return (gates[..., None] * experts.unflatten(0, (-1, 1, members))).sum(dim=0).flatten(0, 1)


def by_member(tensors: Sequence[Tensor], members: int) -> Tensor:
    """Parameters or their gradients as one vector for each member: (members, values)."""
    parts = [tensor.unflatten(0, (-1, members)).transpose(0, 1).flatten(1) for tensor in tensors]
    return torch.cat(parts, dim=1)
