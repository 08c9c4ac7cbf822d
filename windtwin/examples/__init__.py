"""Study files that ship with the package."""

from pathlib import Path

from windtwin.common.errors import WindtwinError, suggest

EXAMPLES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def find_study(study: str | Path) -> Path:
    """The user's file, or else the example of that name."""
    path = Path(study).expanduser()
    if path.is_file():
        return path.resolve()
    if str(study) in EXAMPLES:
        return EXAMPLES[str(study)]
    known = [*EXAMPLES, *(file.name for file in Path().glob("*.toml"))]
    raise WindtwinError(
        f"'{study}' is neither a study file nor an example; {suggest(str(study), known)}"
    )
