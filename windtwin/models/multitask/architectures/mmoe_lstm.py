"""Multi-gate mixture of experts with LSTM towers, at the generator-mount paper's sizes."""

import torch
from torch import Tensor, nn

from windtwin.models.multitask.layers import LstmStep, Stacked

EXPERTS, WIDTH, HIDDEN = 5, 13, 27


class MmoeLstm(nn.Module):
    """y_k = tower_k(sum over e of softmax(W_k x)_e expert_e(x)), shaped (rows, tasks)."""

    def __init__(self, inputs: int, tasks: int) -> None:
        super().__init__()
        self.experts = nn.Sequential()
        for sizes in ((inputs, WIDTH), (WIDTH, HIDDEN), (HIDDEN, WIDTH)):
            self.experts.extend([Stacked(EXPERTS, *sizes), nn.ReLU()])
        self.gates = Stacked(tasks, inputs, EXPERTS)
        self.towers = nn.Sequential(
            LstmStep(tasks, WIDTH, WIDTH), LstmStep(tasks, WIDTH, WIDTH), Stacked(tasks, WIDTH, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        mixed = torch.einsum("kre,erw->krw", self.gates(x).softmax(dim=-1), self.experts(x))
        return self.towers(mixed).squeeze(-1).T

    def expert_weights(self) -> list[Tensor]:
        return [layer.weight for layer in self.experts if isinstance(layer, Stacked)]
