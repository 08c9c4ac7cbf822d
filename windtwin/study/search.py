"""A study as its specification narrows or widens it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from windtwin.common.errors import WindtwinError, suggest
from windtwin.common.settings import checked
from windtwin.common.windows import parse_window
from windtwin.data.designs import design_from_values
from windtwin.data.space import DesignSpace, Parameter
from windtwin.study import Study, load_study
from windtwin.study.earlier_results import with_other_outputs


def load_search(
    file: str | Path,
    asked: Mapping[str, Any],
    backend: str | None = None,
    waive: Sequence[str] | None = None,
) -> tuple[Study, DesignSpace, Study]:
    """The study that a surrogate must cover, and the part of it in which designs are sought.

    What is `asked` replaces the same keys of the file's `[optimize]` table. Other outputs,
    compounds or ranges widen the study, so the file's own comes last: its tests were made on that.
    """
    changes = {f"optimize.{key}": value for key, value in asked.items()}
    study = usual = load_study(file, changes | {"solver.backend": backend, "gates.waive": waive})
    specification, own = study.optimize, study.space.parameters
    if not specification.names:
        raise WindtwinError("there is nothing to aim for; give --require, --minimize or --maximize")
    limits = [_bound(study, text) for text in specification.set]
    if compounds := specification.compounds:
        names = [
            design_from_values(study.vocabulary, {"compound": c})["compound"] for c in compounds
        ]
        limits.append(("compound", Parameter(choices=tuple(dict.fromkeys(names)))))
    bounds = dict(limits)
    for name, count in Counter(name for name, _ in limits).items():
        if count > 1:
            raise WindtwinError(f"'{name}' is set twice; give it one value, window or list")
    widened = {
        name: wide
        for name in bounds
        if (wide := _covering(own.get(name), bounds[name])) != own.get(name)
    }
    study = study.changed(parameters={**own, **widened}) if widened else study
    outputs = [name for name in specification.names if name not in study.space.parameters]
    varied = {*study.space.sampled, *study.space.derived}
    for name in {*outputs, *specification.objectives} & study.vocabulary.numbers.keys() - varied:
        raise WindtwinError(f"the study does not vary {name}; let it with --set {name}=LOW:HIGH")
    study = with_other_outputs(study, outputs)
    space = DesignSpace({**study.space.parameters, **bounds}, study.constraints)
    if not space.sampled:
        raise WindtwinError("every parameter is fixed, so there is nothing to search; use solve")
    for name in set(specification.names) & set(study.vocabulary.categories):
        raise WindtwinError(f"'{name}' is not a number, so it cannot be required or optimised")
    if not space.allows(np.random.default_rng(0).random((100_000, len(space.sampled)))).any():
        raise WindtwinError("the bounds leave no design that meets the study's constraints")
    study.require_sampled()
    study.scatter(space.design())
    return study, space, usual


def _bound(study: Study, text: str) -> tuple[str, Parameter]:
    name, _, value = (part.strip() for part in text.partition("="))
    if name in study.space.derived:
        raise WindtwinError(f"{name} follows from a formula; limit it with --require instead")
    if ":" not in value:
        return name, Parameter(nominal=design_from_values(study.vocabulary, {name: value})[name])
    if name not in study.vocabulary.numbers:
        raise WindtwinError(
            f"unknown parameter '{name}'; {suggest(name, study.vocabulary.numbers)}"
        )
    own = study.space.parameters.get(name, Parameter(nominal=0))
    _, low, high = parse_window(text)
    if own.is_sampled and own.choices:
        if not (inside := tuple(c for c in own.choices if low <= float(c) <= high)):
            raise WindtwinError(f"{text}: none of the study's choices lies in that window")
        return name, Parameter(choices=inside)
    low, high = np.where(np.isfinite([low, high]), [low, high], own.limits).tolist()
    if np.isnan(low + high):
        raise WindtwinError(f"{text}: give both ends, since the study has no range of {name}")
    return name, checked(Parameter, {"low": low, "high": high}, f"{text}: ")


def _covering(own: Parameter | None, wanted: Parameter) -> Parameter:
    """The study's parameter if it covers what is wanted; otherwise one that does."""
    values = wanted.choices or (wanted.limits if wanted.is_sampled else [wanted.default])
    if own is None or not own.is_sampled:
        return own if own and list(values) == [own.default] else wanted
    if own.choices:
        return own if set(values) <= set(own.choices) and wanted.low is None else wanted
    ends = np.r_[own.limits, values]
    return own.model_copy(update={"low": ends.min(), "high": ends.max()})
