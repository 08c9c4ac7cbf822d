"""The comparisons that the two papers print, with the R² that they report on their own data."""

from dataclasses import dataclass, field
from typing import Any

from windtwin.models.settings import ModelSettings


@dataclass(frozen=True)
class Entry:
    """`published` is R² for vertical stiffness, lateral stiffness, stress and mass."""

    architecture: str
    weighting: str
    published: tuple[float, ...] = ()
    sizes: dict[str, Any] = field(default_factory=dict)  # where they differ from the preset's

    @property
    def name(self) -> str:
        return f"{self.architecture}, {self.weighting}"

    def settings(self, common: ModelSettings) -> ModelSettings:
        own = {"architecture": self.architecture, "weighting": self.weighting, **self.sizes}
        return common.model_copy(update=own)


_SMALL = {"expert_layers": (13,), "tower_layers": (13,)}

# The last entry is the paper's proposal.
LINEUPS = {
    "generator-paper": [  # Tables 8 and 9, Shore 50
        Entry("mlp", "equal", (0.856, 0.873, 0.747, 0.913)),
        Entry("mmoe", "equal", (0.927, 0.869, 0.773, 0.965), _SMALL),
        Entry("ple", "equal", (0.934, 0.897, 0.807, 0.953), _SMALL),
        Entry("cross-stitch", "equal", (0.938, 0.879, 0.754, 0.936)),
        Entry("mmoe-lstm", "equal", (0.980, 0.976, 0.851, 0.995)),
        Entry("mmoe-lstm", "uncertainty", (0.939, 0.933, 0.911, 0.993)),
        Entry("mmoe-lstm", "geometric", (0.925, 0.904, 0.897, 0.944)),
        Entry("mmoe-lstm", "slaw", (0.969, 0.960, 0.919, 0.985)),
        Entry("mmoe-lstm", "cov-l2", (0.962, 0.972, 0.958, 0.993)),
    ],
    "gearbox-paper": [  # Tables 6 and 7, Shore 77
        Entry("mlp", "equal", (0.82, 0.83, 0.76, 0.92), {"expert_layers": (13, 27, 13)}),
        Entry("mmoe", "equal", (0.88, 0.91, 0.82, 0.97), {"expert_layers": (64, 32)}),
        Entry("ple", "equal", (0.92, 0.95, 0.88, 0.97)),
        Entry("ple-lstm", "equal"),
        Entry("ple-lstm", "uncertainty", (0.96, 0.94, 0.86, 0.99)),
        Entry("ple-lstm", "dwa", (0.82, 0.80, 0.69, 0.90)),
        Entry("ple-lstm", "pcgrad", (0.95, 0.96, 0.82, 0.99)),
        Entry("ple-lstm", "gradnorm", (0.97, 0.96, 0.95, 0.99)),
    ],
}
