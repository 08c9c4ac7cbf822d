"""What of Ansys is installed or running, found without starting any of it."""

import os
import socket
import warnings
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from windtwin.common.errors import WindtwinError
from windtwin.fem.backends.ansys.options import AnsysOptions, Service

PACKAGES = ("ansys-geometry-core", "ansys-mechanical-core")
CLIENT_FILES = ("ca.crt", "client.crt", "client.key")
GEOMETRY_FOLDERS = {
    "core_service": "GeometryService",
    "geometry_service": "GeometryService",
    "spaceclaim": "scdm",
    "discovery": "Discovery",
}


def find_packages() -> str:
    try:
        return ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    except PackageNotFoundError as error:
        raise WindtwinError(
            f'{error.name} is not installed; run: pip install "windtwin[ansys]"'
        ) from None


def find_mechanical(options: AnsysOptions) -> str:
    if options.mechanical.port:
        return _reach("mechanical", options.mechanical)
    return f"release {release(options)} at {executable(options)}"


def find_geometry(options: AnsysOptions) -> str:
    from ansys.tools.common.path import get_available_ansys_installations

    service = options.geometry
    if service.port:
        return _reach("geometry", service)
    folders = [
        Path(root, GEOMETRY_FOLDERS[service.program])
        for number, root in sorted(get_available_ansys_installations().items(), reverse=True)
        if options.release in (None, abs(number))
    ]
    if (root := os.environ.get("ANSYS_GEOMETRY_SERVICE_ROOT")) and "service" in service.program:
        folders = [Path(root)]
    if not (folders and folders[0].is_dir()):
        raise WindtwinError(
            f"Ansys's geometry program ({service.program}) is not installed; in "
            "[solver.ansys.geometry] name another program, or the port of a running service"
        )
    return f"{service.program} at {folders[0]}"


def require(options: AnsysOptions) -> None:
    find_packages()
    missing = []
    for find in (find_mechanical, find_geometry):
        try:
            find(options)
        except WindtwinError as error:
            missing.append(str(error))
    if missing:
        raise WindtwinError("\n".join(missing))


def executable(options: AnsysOptions) -> str:
    from ansys.tools.common.path import get_mechanical_path

    with warnings.catch_warnings(action="ignore"):  # it warns of what the error below says
        path = options.mechanical.executable or get_mechanical_path(False, options.release)
    if not (path and Path(path).is_file()):
        wanted = (
            f"at {path}" if path else f"in release {options.release}" if options.release else "here"
        )
        raise WindtwinError(
            f"Ansys Mechanical is not installed {wanted}; in [solver.ansys.mechanical] name its "
            "executable, or the port of a running one"
        )
    return str(Path(path).absolute())


def release(options: AnsysOptions) -> int:
    """The release that solves the designs. Each session is held to it."""
    if options.release:
        return options.release
    find_packages()
    from ansys.tools.common.path import version_from_path

    try:
        return version_from_path("mechanical", executable(options))
    except RuntimeError:
        raise WindtwinError(
            "solver.ansys.mechanical.executable must lie in a release's folder, such as v252"
        ) from None


def _reach(name: str, service: Service) -> str:
    address = f"{service.host}:{service.port}"
    folder = service.certificates
    if service.security == "mtls" and not (
        folder and all((folder / file).is_file() for file in CLIENT_FILES)
    ):
        raise WindtwinError(
            f"solver.ansys.{name}: mtls needs certificates, a folder with "
            f"{', '.join(CLIENT_FILES)}; or set the transport that the service was started with"
        )
    try:
        socket.create_connection((service.host, service.port), timeout=3).close()
    except (OSError, UnicodeError) as error:
        raise WindtwinError(
            f"solver.ansys.{name}: nothing answers at {address} ({error}); start the service, "
            "or leave out the port to have one launched"
        ) from None
    return f"answers at {address} ({service.security})"
