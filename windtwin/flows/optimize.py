"""From a specification to a verified mount."""

from typing import Any

from prefect import flow

from windtwin.fem.gates import GateName
from windtwin.flows.choices import BackendName
from windtwin.flows.gathering import Gathered, gather
from windtwin.models.card import Card
from windtwin.models.fitting import fit_corrected, fit_quickly
from windtwin.models.store import ModelStore
from windtwin.models.surrogate import Surrogate
from windtwin.study import MountStudy
from windtwin.study.search import load_search
from windtwin.tasks.gates import check_design_mesh
from windtwin.tasks.job import Job, step
from windtwin.tasks.search import report_design, search_designs
from windtwin.tasks.study_job import open_study_job


@flow(name="optimize")
def optimize_design(
    study: str = "generator-mount",
    require: list[str] | None = None,
    minimize: list[str] | None = None,
    maximize: list[str] | None = None,
    set: list[str] | None = None,
    compounds: list[str] | None = None,
    scatter: dict[str, float] | None = None,
    pass_share: float | None = None,
    max_solves: int | None = None,
    backend: BackendName | None = None,
    waive: list[GateName] | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Find designs that meet a specification, and solve them to be sure.

    Args:
        study: A study file in the workspace, or generator-mount or gearbox-mount.
        require: Windows on outputs, such as vertical_stiffness=9:11 or rubber_stress=:2.5.
        minimize: Outputs or parameters. Several aims give a Pareto front.
        maximize: Outputs or parameters.
        set: Fixed or bounded parameters, such as inner_radius=36 or length=60:90.
        compounds: Those on offer.
        scatter: Standard deviations in production by parameter, or as hardness in Shore A.
        pass_share: Percent of parts that must pass under that scatter.
        max_solves: The most candidates to solve.
        backend: The solver. The study's own if left out.
        waive: Gates whose failure shall not stop the run.
        workspace: The folder that holds data and mlruns.
    """
    asked = {
        "require": require,
        "minimize": minimize,
        "maximize": maximize,
        "set": set,
        "compounds": compounds,
        "scatter": scatter,
        "pass_share": pass_share,
        "max_solves": max_solves,
    }
    plan, space, usual = load_search(study, asked, backend, waive)
    with open_study_job(workspace, "optimize", plan) as (job, batch):
        gathered, finest = gather(job, plan, batch, usual), plan.finest
        surrogate = find_surrogate(job, gathered, plan is usual)
        outcome = search_designs(job, finest, space, surrogate, gathered.dataset.usable, batch)
        mesh = None
        if isinstance(finest, MountStudy) and not plan.is_mock:
            mesh = check_design_mesh(finest, outcome.chosen.design, batch)
        report = report_design(
            job, finest, space, outcome, gathered.evidence, mesh, surrogate, batch
        )
        shown = [*space.parameters, *plan.targets]
        return {
            "mock": plan.is_mock,
            "feasible": outcome.feasible,
            "designs": [
                {name: each.values[name] for name in shown}
                | (
                    {"pass_share": each.spread.pass_share(each.values, plan.optimize)}
                    if each.spread
                    else {}
                )
                for each in outcome.designs
            ],
            "chosen": outcome.designs.index(outcome.chosen),
            "varied": space.sampled + space.derived,
            "outputs": plan.targets,
            "conflict": [requirement.name for requirement in outcome.conflict],
            "why_not": None if outcome.feasible else outcome.why_not,
            "mesh_faults": mesh.faults if mesh else [],
            "solves": outcome.solves,
            "report": str(report),
            "mlflow_run": job.run.id,
        }


@step("Find a surrogate")
def find_surrogate(job: Job, gathered: Gathered, is_usual: bool) -> Surrogate:
    """The champion if it answers this study, trained first if need be.

    A specification that widens the study gets a quick model of its own, which is not registered.
    """
    store, card = ModelStore(job.workspace, job.name), gathered.card
    if store.champion and _answers(Card.read(store.path()), card):
        return Surrogate.load(store.path())
    if is_usual:
        return Surrogate.load(store.path(gathered.train(job).version))
    if gathered.cheap:
        return fit_corrected(card, gathered.dataset.usable, gathered.cheap.usable).surrogate
    return fit_quickly(card, gathered.dataset.usable)


def _answers(stored: Card, asked: Card) -> bool:
    same_physics = stored.provenance.get("physics") == asked.provenance["physics"]
    return same_physics and stored.inputs == asked.inputs and {*asked.outputs} <= {*stored.outputs}
