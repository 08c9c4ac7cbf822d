"""From a specification to solved designs, and the report for the customer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from windtwin.common.console import console
from windtwin.data.space import DesignSpace
from windtwin.fem.batch import Batch
from windtwin.fem.convergence import MeshStudy
from windtwin.fem.gates import Evidence
from windtwin.models.search.verified import Candidate, Outcome, VerifiedSearch
from windtwin.models.sensitivity import sensitivity
from windtwin.models.surrogate import Surrogate
from windtwin.reports.design_chapter import design_chapter, values_table
from windtwin.reports.drawing import drawing_figure
from windtwin.reports.gate_chapters import mesh_chapter, validation_chapter
from windtwin.reports.page import Chapter, Picture, Report
from windtwin.reports.sensitivity_chapter import sensitivity_chapter
from windtwin.reports.specification_chapters import (
    front_chapter,
    requirements_chapter,
    tolerance_chapter,
)
from windtwin.study import MountStudy, Study
from windtwin.tasks.job import Job, step
from windtwin.tasks.study_report import portrait_of


def verified_search(
    study: Study, space: DesignSpace, surrogate: Surrogate, batch: Batch
) -> VerifiedSearch:
    def solve(designs: Sequence[Mapping[str, Any]]) -> list[dict[str, float] | None]:
        return [r.outputs if r.status == "ok" else None for r in batch(study.evaluator, designs)]

    def predict(columns: Mapping[str, Any]) -> dict[str, Any]:
        values = surrogate.values(columns)
        return {name: values[name] for name in study.targets}

    return VerifiedSearch(space, study.optimize, predict, solve, study.scatter)


@step("Search and solve")
def search_designs(
    job: Job,
    study: Study,
    space: DesignSpace,
    surrogate: Surrogate,
    solved: pd.DataFrame,
    batch: Batch,
) -> Outcome:
    console.print("Searching")
    known = solved[solved.backend == study.backend].to_dict("records")
    outcome = verified_search(study, space, surrogate, batch).run(known)  # type: ignore[arg-type]
    chosen = outcome.chosen.values
    job.run.metrics({"search": {"solves": outcome.solves, "designs": len(outcome.designs)}})
    job.run.metrics(
        {
            "design": {
                n: chosen[n]
                for n in (*space.sampled, *study.targets)
                if not isinstance(chosen[n], str)
            }
        }
    )
    job.run.tags({"feasible": str(outcome.feasible).lower()})
    return outcome


@step("Write the report")
def report_design(
    job: Job,
    study: Study,
    space: DesignSpace,
    outcome: Outcome,
    evidence: Evidence,
    mesh: MeshStudy | None,
    surrogate: Surrogate,
    batch: Batch,
) -> Path:
    chosen, specification, units = outcome.chosen, study.optimize, study.units
    [result] = batch(study.evaluator, [chosen.design])
    portrait = portrait_of(study, chosen.design)
    caption = "Rubber is dark, steel grey."
    drawing = Picture("drawing", drawing_figure(portrait), caption) if portrait else None
    errors = mesh.checks.get("estimated_error", pd.Series()).to_dict() if mesh else {}
    several = len(outcome.designs) > 1
    chapters = [
        requirements_chapter(chosen, specification, units, errors),  # type: ignore[arg-type]
        Chapter(
            "The design",
            [drawing, values_table(chosen.design, units, "Parameter"), _conditions(study, chosen)],
        ),
        front_chapter(outcome, chosen, specification, space.sampled, units) if several else None,
        design_chapter("Under load", result, study.reported, portrait, units),
        tolerance_chapter(chosen, chosen.spread, specification, units) if chosen.spread else None,
        mesh_chapter(mesh, units),
        validation_chapter(evidence.validation, units),
        sensitivity_chapter(
            sensitivity(space, surrogate.values, chosen.design), units, "this design"
        ),
    ]
    warnings = (
        study.caveats
        + evidence.caveats
        + [f"Mesh check of this design: {f}" for f in (mesh.faults if mesh else ())]
    )
    if not outcome.feasible:
        warnings.insert(
            0,
            f"No design meets the specification, so this is the nearest; {outcome.why_not}.",
        )
    facts = {
        "Solver": f"{study.backend}, version {study.evaluator.backend_version}",
        "Dataset (SHA-256)": surrogate.card.provenance["dataset_sha256"],
        "Solves in the search": str(outcome.solves),
    }
    lead = (
        f"{study.description} The figures are from simulation; no part of this design was tested."
    )
    title = f"{study.label}: {'a' if outcome.feasible else 'the nearest'} design to specification"
    return job.publish(Report(title, lead.strip(), list(filter(None, chapters)), warnings, facts))


def _conditions(study: Study, chosen: Candidate) -> str | None:
    if not isinstance(study, MountStudy):
        return None
    loads, compound = study.loads, study.compounds[chosen.design["compound"]]
    constants = ", ".join(
        f"{name} = {value:.4g}" for name, value in compound.energy._asdict().items() if value
    )
    between = (
        "between 90% and 110% of the load"
        if loads.stiffness == "chord"
        else "from rest to the load"
    )
    return (
        f"Loads: {loads.vertical:.4g} kN vertical (rated) and {loads.lateral:.4g} kN lateral. "
        f"Stiffness is static, and measured {between}. "
        f"The rubber follows the {compound.law} law with {constants} MPa."
    )
