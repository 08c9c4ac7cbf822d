"""A published multi-task network, on inputs and outputs scaled to [0, 1] as in the papers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch

from windtwin.common.arrays import Floats, Ints
from windtwin.models.learners.base import Learner, Lesson
from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.layers import by_member
from windtwin.models.multitask.training import train_networks
from windtwin.models.seeding import seeded
from windtwin.models.settings import ModelSettings


@dataclass
class Network(Learner):
    settings: np.ndarray  # as JSON
    parameters: Floats
    input_span: Floats  # (2, features): the lowest value, and the distance to the highest
    output_span: Floats  # (2, tasks)
    losses: Floats  # (epochs, tasks)
    weights: Floats  # (epochs, tasks)

    physical = True
    toll = 0.1  # serving it means importing PyTorch

    @classmethod
    def fit(cls, lesson: Lesson, subsets: np.ndarray) -> list[Self]:
        used = subsets.any(axis=0)
        inputs, outputs = _span(lesson.x[used]), _span(lesson.y[used])
        x, y = (lesson.x - inputs[0]) / inputs[1], (lesson.y - outputs[0]) / outputs[1]
        network, history = train_networks(x, y, subsets, lesson.settings)
        vectors = by_member(list(network.parameters()), len(subsets)).detach().double().numpy()
        settings = np.array(lesson.settings.model_dump_json())
        return [
            cls(settings, vector, inputs, outputs, history.losses[:, n], history.weights[:, n])
            for n, vector in enumerate(vectors)
        ]

    def predict(self, x: Floats, tasks: Ints) -> Floats:
        with torch.no_grad():
            scaled = self._module(torch.tensor((x - self.input_span[0]) / self.input_span[1])[None])
        return (self.output_span[0] + self.output_span[1] * scaled[0].numpy())[:, tasks]

    @cached_property
    def _module(self) -> torch.nn.Module:
        settings = ModelSettings.model_validate_json(self.settings.item())
        sizes = self.input_span.shape[1], self.output_span.shape[1]
        with seeded(0):
            module = ARCHITECTURES[settings.architecture](*sizes, 1, settings).double()
        torch.nn.utils.vector_to_parameters(torch.tensor(self.parameters), module.parameters())
        return module


def _span(values: Floats) -> Floats:
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    return np.array([low, np.where(high > low, high - low, 1)])
