"""Progressive layered extraction, with dense or LSTM towers."""

import torch
from torch import Tensor, nn

from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.layers import Stacked, dense, dense_towers, lstm_towers, mix
from windtwin.models.multitask.settings import NetworkSettings


class Level(nn.Module):
    """Maps each task's stream and the shared stream to the next ones.

    Every expert and gate reads its own stream. A task's gate mixes its expert with the shared
    ones. The shared gate mixes all experts, and the last level has none.
    """

    def __init__(
        self, inputs: int, tasks: int, members: int, settings: NetworkSettings, is_last: bool
    ) -> None:
        super().__init__()
        widths, shared = (inputs, *settings.expert_layers), settings.shared_experts
        self.own, self.common = dense(tasks * members, widths), dense(shared * members, widths)
        self.task_gates = Stacked(tasks * members, inputs, 1 + shared)
        self.shared_gate = None if is_last else Stacked(members, inputs, tasks + shared)

    def forward(self, streams: Tensor, shared: Tensor) -> tuple[Tensor, Tensor]:
        own, common, members = self.own(streams), self.common(shared), len(shared)
        gates = self.task_gates(streams).unflatten(0, (-1, members)).permute(3, 0, 1, 2)
        gates = gates.softmax(dim=0)[..., None]
        borrowed = (gates[1:] * common.unflatten(0, (-1, 1, members))).sum(dim=0)
        streams = gates[0].flatten(0, 1) * own + borrowed.flatten(0, 1)
        if self.shared_gate is not None:
            shared = mix(self.shared_gate(shared), torch.cat([own, common]), members)
        return streams, shared


class Ple(Architecture):
    make_towers = staticmethod(dense_towers)

    def __init__(self, inputs: int, tasks: int, members: int, settings: NetworkSettings) -> None:
        super().__init__(tasks, members)
        width, count = settings.expert_layers[-1], settings.levels
        self.levels = [
            Level(width if n else inputs, tasks, members, settings, n == count - 1)
            for n in range(count)
        ]
        self.registered_levels = nn.ModuleList(self.levels)
        self.towers = self.make_towers(tasks * members, (width, *settings.tower_layers))

    def trunk(self, x: Tensor) -> Tensor:
        streams = shared = x
        for level in self.levels:
            streams, shared = level(streams, shared)
        return streams

    def shared(self) -> list[nn.Module]:
        return [*self.levels[:-1], self.levels[-1].common]

    def experts(self) -> list[nn.Module]:
        return [part for level in self.levels for part in (level.own, level.common)]


class PleLstm(Ple):
    make_towers = staticmethod(lstm_towers)
