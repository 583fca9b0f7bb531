"""What a command asks of one run."""

from dataclasses import dataclass

from cil_lightning.config.settings import Settings
from cil_lightning.store.run_folder import RunFolder


@dataclass
class Job:
    """A new run, one to resume, or the extension of another."""

    settings: Settings
    folder: RunFolder
    command: str = ""
    resume: bool = False
    parent: RunFolder | None = None  # the run that this one extends
    first_task: RunFolder | None = None

    @property
    def needs_weights(self) -> bool:
        """Whether its backbone starts from its own initial weights, and not from a stored task's."""
        return not (self.parent or (self.resume and self.folder.model_file.exists()))
