"""Layers that run many experts or towers as one batched product."""

import torch
from torch import Tensor, nn


class Stacked(nn.Module):
    """`copies` independent linear layers: (copies, rows, inputs) to (copies, rows, outputs)."""

    def __init__(self, copies: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(copies, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(copies, 1, outputs).uniform_(-bound, bound))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.expand(len(self.weight), -1, -1), self.weight)


class LstmStep(nn.Module):
    """An LSTM layer on a sequence of length one, since a design is not a sequence.

    From a zero state the recurrent weights and forget gate have no effect, which leaves
    h = sigmoid(o) tanh(sigmoid(i) tanh(g)).
    """

    def __init__(self, copies: int, inputs: int, width: int) -> None:
        super().__init__()
        self.gates = Stacked(copies, inputs, 3 * width)

    def forward(self, x: Tensor) -> Tensor:
        i, g, o = self.gates(x).chunk(3, dim=-1)
        return o.sigmoid() * (i.sigmoid() * g.tanh()).tanh()
