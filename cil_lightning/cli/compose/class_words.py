"""Writes the file that `text.classes` names into the settings, so that a stored run does not need it."""

from pathlib import Path
from typing import Any

import yaml

from cil_lightning.common.errors import UserError
from cil_lightning.data.listing import clean_name


def read_class_words(text: Any) -> None:
    given = text.get("classes") if isinstance(text, dict) else None
    if isinstance(file := given, str):
        try:
            # This loader leaves names such as 007 and "no" as text.
            given = yaml.load(Path(file).expanduser().read_bytes(), yaml.BaseLoader)
        except (OSError, yaml.YAMLError) as error:
            raise UserError(f"text.classes={file} cannot be read as YAML or JSON: {error}") from None
        if not isinstance(given, dict):
            raise UserError(f"text.classes={file} must have a line for each class, such as 'n042: a red bicycle'.")
    if isinstance(given, dict):
        text["classes"] = {clean_name(str(name)): words for name, words in given.items()}
