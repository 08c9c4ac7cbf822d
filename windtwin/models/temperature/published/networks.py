"""The published architectures. Each takes windows (batch, 5) and gives values (batch,)."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from windtwin.models.temperature.published import WINDOW

CHANNELS, HIDDEN = 32, 64


def convolutions() -> nn.Sequential:
    """Twice [convolution of kernel 1, max-pool 2], then ReLU: (batch, 1, 5) to (batch, 32, 3).

    The paper's tables pool with stride 2 and its text with stride 1. Stride 2 would discard the
    newest reading and leave the recurrent layer a single step, so the stride is 1.
    """
    return nn.Sequential(
        nn.Conv1d(1, CHANNELS, 1),
        nn.MaxPool1d(2, stride=1),
        nn.Conv1d(CHANNELS, CHANNELS, 1),
        nn.MaxPool1d(2, stride=1),
        nn.ReLU(),
    )


class Network(nn.Module):
    """A linear output layer on what `encode` makes of a window."""

    head: nn.Linear

    def encode(self, windows: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.encode(windows))[:, 0]


class Convolutional(Network):
    def __init__(self, front: nn.Module, length: int) -> None:
        super().__init__()
        self.front, self.head = front, nn.Linear(CHANNELS * length, 1)

    def encode(self, windows: Tensor) -> Tensor:
        return self.front(windows[:, None]).flatten(1)


class Recurrent(Network):
    """A recurrent layer, behind the convolutions or alone, read out at each direction's end.

    The paper's LSTM uses ReLU where PyTorch's has tanh.
    """

    def __init__(self, cell: type[nn.LSTM | nn.RNN], convolve: bool, both_ways: bool) -> None:
        super().__init__()
        self.front = convolutions() if convolve else nn.Identity()
        self.cell = cell(
            CHANNELS if convolve else 1, HIDDEN, batch_first=True, bidirectional=both_ways
        )
        self.head = nn.Linear(HIDDEN * (1 + both_ways), 1)

    def encode(self, windows: Tensor) -> Tensor:
        states, _ = self.cell(self.front(windows[:, None]).transpose(1, 2))
        return torch.cat([states[:, -1, :HIDDEN], states[:, 0, HIDDEN:]], 1)


class ShrinkageBlock(nn.Module):
    """x + sign(u) max(|u| - tau, 0), with u = twice [norm, ReLU, convolution] of x.

    tau = m sigmoid(gate(m)) for each sample and channel, where m is the mean of |u| over time.
    """

    def __init__(self, width: int) -> None:
        super().__init__()

        def layer() -> list[nn.Module]:
            convolution = nn.Conv1d(width, width, 3, padding=1)
            nn.init.kaiming_normal_(convolution.weight)
            return [nn.BatchNorm1d(width), nn.ReLU(), convolution]

        self.body = nn.Sequential(*layer(), *layer())
        self.gate = nn.Sequential(
            nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        u = self.body(x)
        size = u.abs().mean(2)
        threshold = (size * self.gate(size).sigmoid())[..., None]
        return x + u.sign() * (u.abs() - threshold).relu()


def joined(cnn: Convolutional, bilstm: Recurrent) -> Recurrent:
    """The hybrid, starting from its two pre-trained parts.

    It takes the convolutions, and the BiLSTM's recurrent weights, biases and output layer. The
    BiLSTM's input weights start afresh: alone it read one channel, and here it reads 32.
    """
    hybrid = Recurrent(nn.LSTM, convolve=True, both_ways=True)
    hybrid.front.load_state_dict(cnn.front.state_dict())
    carried = {name: w for name, w in bilstm.state_dict().items() if "weight_ih" not in name}
    hybrid.load_state_dict(carried, strict=False)
    return hybrid


NETWORKS: dict[str, Callable[[], Network]] = {
    "cnn-bilstm": partial(Recurrent, nn.LSTM, convolve=True, both_ways=True),
    "cnn": lambda: Convolutional(convolutions(), WINDOW - 2),
    "bilstm": partial(Recurrent, nn.LSTM, convolve=False, both_ways=True),
    "rnn": partial(Recurrent, nn.RNN, convolve=False, both_ways=False),
    "cnn-lstm": partial(Recurrent, nn.LSTM, convolve=True, both_ways=False),
    "shrinkage": lambda: Convolutional(
        nn.Sequential(nn.Conv1d(1, CHANNELS, 3, padding=1), ShrinkageBlock(CHANNELS)), WINDOW
    ),
}
