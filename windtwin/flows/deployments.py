"""A deployment of every flow, and one for each entry of the workspace's schedules.toml."""

from inspect import signature
from typing import Annotated, Any

from prefect import Flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ParameterTypeError
from prefect.types.entrypoint import EntrypointType
from pydantic import AfterValidator, Field, RootModel, field_validator, model_validator

from windtwin.common.errors import suggest
from windtwin.common.registry import Registry
from windtwin.common.settings import Settings, checked
from windtwin.common.workspace import NAME_RULE, Workspace, is_plain_name
from windtwin.data.study_file import read_toml

FLOWS: Registry[Flow] = Registry(
    "flow",
    {
        "run-study": "windtwin.flows.study:run_study",
        "calibrate": "windtwin.flows.calibration:calibrate_study",
        "compare-networks": "windtwin.flows.compare:compare_networks",
        "optimize": "windtwin.flows.optimize:optimize_design",
        "train-surrogate": "windtwin.flows.train:train_table",
        "train-temperature": "windtwin.flows.temperature:train_temperature",
        "forecast-temperature": "windtwin.flows.temperature:forecast_temperature",
        "monitor-temperature": "windtwin.flows.temperature:monitor_temperature",
    },
)
SCHEDULES_FILE = "schedules.toml"
TAG = "windtwin"


class Schedule(Settings):
    flow: Annotated[str, AfterValidator(FLOWS.check)]
    cron: str
    timezone: str = "UTC"
    parameters: dict[str, Any] = Field(default_factory=dict)

    @property
    def clock(self) -> CronSchedule:
        return CronSchedule(cron=self.cron, timezone=self.timezone)

    @model_validator(mode="after")
    def _can_run(self) -> "Schedule":
        """Prefect would take a misspelt parameter, and fail only when the schedule fires."""
        flow = FLOWS[self.flow]
        known = {
            name: p for name, p in signature(flow.fn).parameters.items() if name != "workspace"
        }
        for name in self.parameters.keys() - known.keys():
            raise ValueError(f"unknown parameter '{name}'; {suggest(name, known)}")
        for name, parameter in known.items():
            if parameter.default is parameter.empty and name not in self.parameters:
                raise ValueError(f"parameters.{name} is missing")
        try:
            flow.validate_parameters(self.parameters)
        except ParameterTypeError as error:
            raise ValueError(" ".join(str(error).split())) from None
        CronSchedule(cron=self.cron, timezone=self.timezone)
        return self


class Schedules(RootModel[dict[str, Schedule]]):
    @field_validator("root")
    @classmethod
    def _names_are_plain(cls, schedules: dict[str, Schedule]) -> dict[str, Schedule]:
        for name in schedules:
            if not is_plain_name(name) or name in FLOWS:
                raise ValueError(f"'{name}' cannot name a schedule; {NAME_RULE}, and no flow's")
        return schedules


def read_schedules(workspace: Workspace) -> dict[str, Schedule]:
    path = workspace.root / SCHEDULES_FILE
    return checked(Schedules, read_toml(path), f"{path.name}: ").root if path.exists() else {}


def deploy(schedules: dict[str, Schedule]) -> list[Any]:
    """The deployments to serve. Those of schedules that have left the file are deleted."""

    def deployment(flow: str, name: str, parameters: dict[str, Any], **options: Any) -> Any:
        made: Any = FLOWS[flow].to_deployment(
            name,
            parameters=parameters,
            description=(FLOWS[flow].description or "").partition("Args:")[0].strip(),
            tags=[TAG],
            entrypoint_type=EntrypointType.MODULE_PATH,
            **options,
        )
        _simplify_form(made._parameter_openapi_schema.properties)  # Prefect has no public way
        return made

    # A run that is due while the last still goes, or a backlog after a stop, is dropped.
    alone = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    wanted = [deployment(flow, flow, {}) for flow in FLOWS] + [
        deployment(s.flow, name, s.parameters, schedules=[s.clock], concurrency_limit=alone)
        for name, s in schedules.items()
    ]
    names = {(each.flow_name, each.name) for each in wanted}
    with get_client(sync_client=True) as client:
        for old in client.read_deployments(
            deployment_filter=DeploymentFilter(tags={"all_": [TAG]})
        ):
            if (client.read_flow(old.flow_id).name, old.name) not in names:
                client.delete_deployment(old.id)
    return wanted


def _simplify_form(fields: dict[str, Any]) -> None:
    """Show an optional parameter as a field that may stay empty, not as a choice of two types.

    The workspace is the service's own, so the form does not ask for it.
    """
    fields.pop("workspace", None)
    for field in fields.values():
        if field.get("anyOf", [])[1:] == [{"type": "null"}]:
            field |= field.pop("anyOf")[0]
            field.pop("default", None)
