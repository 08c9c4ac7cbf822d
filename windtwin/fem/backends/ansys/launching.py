"""What launching Mechanical and launching the geometry service have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from windtwin.common.addresses import free_port
from windtwin.common.processes import Mark
from windtwin.fem.backends.ansys.options import Service


def channel(service: Service) -> dict[str, Any]:
    """The arguments that secure a connection. Both clients take them by these names."""
    folder = service.certificates and str(service.certificates.absolute())
    return {"transport_mode": service.security, "certs_dir": folder}


@contextmanager
def launching(service: Service) -> Iterator[dict[str, Any]]:
    """Yield a launch's port and channel. Whatever the block starts is killed at its end.

    The clients keep no handle on what they launch, and abandon it if they fail to connect.
    """
    from ansys.tools.common.utils.certificates import generate_test_certificates

    mark = Mark()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, mark.applied():
        if service.security == "mtls" and not service.certificates:
            # Both ends are ours, so keys made for this one launch are the safest there are.
            generate_test_certificates(output_dir=Path(folder), key_size=2048, validity_days=30)
            service = service.model_copy(update={"certificates": Path(folder)})
        try:
            # The clients' own search starts at one fixed port, so parallel launches collide.
            yield {"port": free_port(), **channel(service)}
        finally:
            mark.kill()
