"""Verbs on a study that are plain calls: they start no server and record nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from windtwin.api.lists import listed
from windtwin.api.tables import check_out, deliver, extended, open_table, tabular
from windtwin.common.errors import WindtwinError, suggest

if TYPE_CHECKING:
    import pandas as pd

    from windtwin.study import Study


def init(example: str, out: str | Path | None = None) -> Path:
    """Copy a shipped example to `out`, or to `<example>.toml`, to be edited."""
    from windtwin.examples import EXAMPLES

    if example not in EXAMPLES:
        raise WindtwinError(f"there is no example '{example}'; {suggest(example, EXAMPLES)}")
    path = Path(out or f"{example}.toml")
    if path.exists():
        raise WindtwinError(f"{path} exists already; move it, or name another file with --out")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(EXAMPLES[example].read_bytes())
    return path


def sample(
    study: str | Path,
    count: int | None = None,
    *,
    seed: int | None = None,
    out: str | Path | None = None,
) -> pd.DataFrame:
    """The designs that a first run of the study would solve."""
    from windtwin.data import store
    from windtwin.study import load_study

    check_out(out, study=study)
    plan = load_study(study, {"sampling.count": count, "sampling.seed": seed})
    plan.require_sampled()
    designs = plan.space.designs(store.sample(plan.space, plan.sampling))
    shown = dict.fromkeys([*plan.space.sampled, *plan.space.derived, *plan.vocabulary.categories])
    return deliver(designs[list(shown)], out)


def solve(
    study: str | Path,
    designs: Mapping[str, Any] | pd.DataFrame | str | Path | None = None,
    *,
    backend: str | None = None,
    mesh_level: int | None = None,
    also: str | Sequence[str] = (),
    fixed: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    vtu: str | Path | None = None,
    picture: str | Path | None = None,
) -> Any:
    """Solve one design, given as changes to the nominal one, or every row of a table.

    One design gives its outputs by name, and raises WindtwinError if it has none; its field at the
    rated load can be written to `vtu` and drawn in `picture`. A table gains the outputs and a
    `status`; `fixed` sets parameters for all its rows. `also` adds outputs.
    """
    from windtwin.fem.workers import warm_up

    if isinstance(designs, Mapping | None) and backend in (None, "builtin"):
        warm_up()

    import pandas as pd

    from windtwin.common.console import progress_bar
    from windtwin.data.designs import design_from_values, designs_from_table
    from windtwin.data.workbench import labelled_columns
    from windtwin.fem.batch import Batch, tabulate
    from windtwin.study import load_study

    check_out(out, designs, study)
    if vtu and Path(vtu).suffix.lower() != ".vtu":
        raise WindtwinError(f"{vtu}: end the name in .vtu")
    plan = load_study(study, {"solver.backend": backend, "solver.mesh_level": mesh_level})
    plan = plan.with_outputs(listed(also))
    plan.solver.require_backend()
    marks = {"backend": plan.backend} | ({"mock": True} if plan.is_mock else {})
    if (vtu or picture) and (plan.backend != "builtin" or not isinstance(designs, Mapping | None)):
        raise WindtwinError("a field is written for one design, and by the built-in solver only")
    if designs is None or isinstance(designs, Mapping):
        design = design_from_values(plan.vocabulary, {**(fixed or {}), **(designs or {})})
        if fault := plan.fault_in(design):
            raise WindtwinError(fault)
        [result] = Batch()(plan.evaluator, [design])
        if result.status != "ok":
            raise WindtwinError(f"the design has no result ({result.status}): {result.detail}")
        if vtu or picture:
            _export_field(plan, design, result.outputs, vtu, picture)
        solved = {name: result.outputs[name] for name in plan.reported} | {"status": "ok", **marks}
        if out is not None:
            deliver(pd.DataFrame([design | solved]), out)
        return solved

    table = open_table(designs := tabular(designs))
    if not any(map(table.find, plan.vocabulary.names)):
        table, _ = labelled_columns(table)
    rows, assumed = designs_from_table(plan.vocabulary, table, fixed or {})
    with progress_bar("Solving", len(rows)) as show:
        results = tabulate(Batch()(plan.evaluator, rows, show), plan.reported)
    return deliver(extended(designs, table, assumed.join(results).assign(**marks)), out)


def _export_field(
    plan: Study, design: dict, outputs: dict, vtu: str | Path | None, picture: str | Path | None
) -> None:
    from functools import partial

    from windtwin.fem.pool import run_one
    from windtwin.fem.portrait import portray
    from windtwin.study import MountStudy

    assert isinstance(plan, MountStudy)
    portrait = run_one(partial(portray, plan.evaluator, curves=False), design, plan.solver)
    assert portrait.shape
    if vtu:
        from windtwin.fem.vtu import write_vtu

        write_vtu(portrait.shape, portrait.mirrored, Path(vtu))
    if picture:
        from windtwin.reports.mount_figures import section_figure
        from windtwin.reports.style import save_figure

        save_figure(section_figure(portrait, outputs["rubber_stress"]), Path(picture))
