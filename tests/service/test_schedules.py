import pytest

from windtwin import WindtwinError
from windtwin.common.workspace import Workspace

NIGHTLY = """
[nightly]
flow = "run-study"
cron = "0 2 * * *"
timezone = "Europe/Paris"
parameters = { count = 50 }
"""


def read(folder, text):
    from windtwin.flows.deployments import read_schedules

    (folder / "schedules.toml").write_text(text)
    return read_schedules(Workspace.at(folder))


def test_a_schedule_is_read(workspace):
    clock = read(workspace, NIGHTLY)["nightly"].clock
    assert (clock.cron, clock.timezone) == ("0 2 * * *", "Europe/Paris")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("run-study", "run-studdy", "nightly.flow: unknown flow 'run-studdy'; did you mean"),
        ("0 2 * * *", "0 25 * * *", "nightly.cron: .*0 25"),
        ("Europe/Paris", "Europe/Pariss", "nightly.timezone: .*Pariss"),
        ("count = 50", "cuont = 50", "unknown parameter 'cuont'; did you mean 'count'"),
        ("count = 50", "count = -1", "count: .*greater than or equal to 1"),
        ('"run-study"', '"calibrate"', "unknown parameter 'count'"),
        ("[nightly]", '["a/b"]', "cannot name a schedule"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_scheduled(workspace, old, new, message):
    with pytest.raises(WindtwinError, match=f"schedules.toml: .*{message}"):
        read(workspace, NIGHTLY.replace(old, new))
