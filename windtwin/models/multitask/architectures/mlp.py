"""One perceptron that all tasks share."""

from torch import Tensor, nn

from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.layers import Stacked, dense
from windtwin.models.multitask.settings import NetworkSettings


class Mlp(Architecture):
    """y_k = w_k . h(x) + b_k, where h has the `expert_layers`."""

    def __init__(self, inputs: int, tasks: int, members: int, settings: NetworkSettings) -> None:
        super().__init__(tasks, members)
        self.hidden = dense(members, (inputs, *settings.expert_layers))
        self.towers = Stacked(tasks * members, settings.expert_layers[-1], 1)

    def trunk(self, x: Tensor) -> Tensor:
        return self.hidden(x)

    def shared(self) -> list[nn.Module]:
        return [self.hidden]
