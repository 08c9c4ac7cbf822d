"""What every architecture offers to the training loop and the weightings."""

from torch import Tensor, nn

from windtwin.models.multitask.layers import Stacked


class Architecture(nn.Module):
    """Built from (inputs, tasks, members, settings): a trunk, then a tower for each task."""

    towers: nn.Module

    def __init__(self, tasks: int, members: int) -> None:
        super().__init__()
        self.tasks, self.members = tasks, members

    def trunk(self, x: Tensor) -> Tensor:
        """What the towers read."""
        raise NotImplementedError

    def shared(self) -> list[nn.Module]:
        """The parts that more than one task's loss reaches, ending with the last shared layer."""
        raise NotImplementedError

    def experts(self) -> list[nn.Module]:
        """The parts whose weights a ridge penalty holds down."""
        return self.shared()

    def forward(self, x: Tensor) -> Tensor:
        """(members, rows, inputs) to (members, rows, tasks)."""
        return self.towers(self.trunk(x)).view(self.tasks, self.members, -1).permute(1, 2, 0)


def weights_of(parts: list[nn.Module]) -> list[Tensor]:
    """The weight matrices, without biases, in the order of the parts."""
    return [m.weight for part in parts for m in part.modules() if isinstance(m, Stacked)]
