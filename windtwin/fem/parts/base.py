"""What every family of parts provides."""

from abc import abstractmethod

from windtwin.common.settings import Settings
from windtwin.fem.section import Section


class Part(Settings):
    """One design of a family. Its fields are the dimensions that a study can fix or sample."""

    @abstractmethod
    def section(self) -> Section:
        """The geometry that every back end reads."""
