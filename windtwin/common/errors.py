"""The one exception that stands for a user's mistake, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

MOCK_WARNING = "MOCK: handbook estimates for testing a pipeline. Do not design with them."
SYNTHETIC_WARNING = "SYNTHETIC: the readings or the model come from generated data."


class WindtwinError(Exception):
    """Something the user can put right. The message names the file, the field and the remedy."""


def suggest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Say what the user probably meant by `word`, or list what is on offer."""
    spellings = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), spellings, 1, cutoff):
        return f"did you mean '{spellings[close[0]]}'?"
    return f"choose from {', '.join(spellings.values())}"
