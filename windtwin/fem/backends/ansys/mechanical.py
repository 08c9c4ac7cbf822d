"""A session of Mechanical that runs script files. Users' own evaluators can use it too."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from uuid import uuid4

import grpc
from ansys.mechanical.core import Mechanical, launch_mechanical

from windtwin.fem.backends.ansys.diagnosis import failure_to_solve, failure_to_start
from windtwin.fem.backends.ansys.installation import executable, release
from windtwin.fem.backends.ansys.launching import channel, launching
from windtwin.fem.backends.ansys.options import AnsysOptions
from windtwin.fem.backends.base import SolveError

SCRIPTS = Path(__file__).with_name("scripts")
SECONDS_TO_EXIT = 20
LONGEST_NOTE = 5000  # of a request, which ends with its file
NO_LICENCE = re.compile(r"Ansys Mechanical\s*\[\s*\]", re.I)


class Session:
    def __init__(self, client: Mechanical) -> None:
        self.client = client
        with _calling():
            self.product = " ".join(client.get_product_info().split())
        self.solver_log = ""  # of the last script
        # In the design's scratch folder, whose logs are kept with the run.
        self._logs = Path(mkdtemp(prefix="mechanical-"))
        self._note(self.product)

    def run(self, script: Path, request: Any = None, function: str = "main") -> Any:
        """Call `function(request)` in a Python 2.7 file, with JSON values both ways.

        Files travel inside requests too: the client shuts a server down when an upload fails.
        """
        call = {"file": script.name, "function": function, "request": request}
        self._note(json.dumps(call)[:LONGEST_NOTE])
        text = json.dumps(call | {"source": script.read_text("utf-8-sig")}, allow_nan=False)
        frame = (SCRIPTS / "frame.py").read_text("ascii")
        with _calling():
            answer = self.client.run_python_script(f"{frame}\n_answer({text!a})")
        if not answer:
            raise SolveError("disconnected", f"Mechanical gave no answer to {script.name}")
        reply = json.loads(answer)
        self.solver_log = reply["log"]
        self._note(*reply["messages"], reply["trace"], reply["log"])
        if "unsolved" in reply:
            raise failure_to_solve(reply["unsolved"], reply["log"])
        if "refused" in reply:
            raise SolveError("setup", reply["refused"])
        return reply["value"]

    def _note(self, *texts: str) -> None:
        with (self._logs / "session.log").open("a", encoding="utf-8") as log:
            log.writelines(f"{text}\n" for text in texts if text)


@contextmanager
def open_mechanical(options: AnsysOptions) -> Iterator[Session]:
    """A licensed Mechanical. One launched here ends with the block; the user's own runs on."""
    with ExitStack() as stack:
        session = Session(_connect(options, stack))
        if NO_LICENCE.search(session.product):
            raise SolveError("licence", "Mechanical got no licence and opened read-only")
        if (found := int(session.client.version)) != release(options):
            raise SolveError("setup", f"Mechanical is release {found}, not {release(options)}")
        yield session


@contextmanager
def _calling() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
            detail = "Mechanical crashed, or the connection to it was lost"
            raise SolveError("disconnected", detail) from None
        raise SolveError("setup", f"Mechanical: {error.details()}") from None


def _connect(options: AnsysOptions, stack: ExitStack) -> Mechanical:
    service = options.mechanical
    try:
        if service.port:
            return Mechanical(
                service.host, service.port, options.start_timeout, "ERROR", **channel(service)
            )
        client = launch_mechanical(
            exec_file=executable(options),
            ip="localhost" if service.security == "mtls" else "127.0.0.1",
            start_instance=True,
            start_timeout=options.start_timeout,
            start_license=service.product,
            cleanup_on_exit=False,
            additional_envs={"MWSUB_SPACE": uuid4().hex},  # or parallel starts on Linux crash
            **stack.enter_context(launching(service)),
        )
    except Exception as error:  # the client raises a bare Exception among others
        raise failure_to_start("Mechanical", service, error) from None
    stack.callback(_ask_to_exit, client)
    return client


def _ask_to_exit(client: Mechanical) -> None:
    """It returns the licence sooner than a kill does, but it has no deadline of its own."""
    asking = threading.Thread(target=client.exit, kwargs={"force": True}, daemon=True)
    asking.start()
    asking.join(SECONDS_TO_EXIT)
