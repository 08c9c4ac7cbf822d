"""Multi-gate mixture of experts, with dense or LSTM towers."""

from torch import Tensor, nn

from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.layers import Stacked, dense, dense_towers, lstm_towers, mix
from windtwin.models.multitask.settings import NetworkSettings


class Mmoe(Architecture):
    """y_k = tower_k(sum over e of softmax(W_k x)_e expert_e(x))."""

    make_towers = staticmethod(dense_towers)

    def __init__(self, inputs: int, tasks: int, members: int, settings: NetworkSettings) -> None:
        super().__init__(tasks, members)
        widths = settings.expert_layers
        self.pool = dense(settings.experts * members, (inputs, *widths))
        self.gates = Stacked(tasks * members, inputs, settings.experts)
        self.towers = self.make_towers(tasks * members, (widths[-1], *settings.tower_layers))

    def trunk(self, x: Tensor) -> Tensor:
        return mix(self.gates(x), self.pool(x), self.members)

    def shared(self) -> list[nn.Module]:
        return [self.pool]


class MmoeLstm(Mmoe):
    make_towers = staticmethod(lstm_towers)
