"""Reads a configuration file's `# @package` line wherever it stands among the opening comments."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from hydra._internal.core_plugins import file_config_source
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigResult

from cil_lightning.common.errors import UserError

# Their files set keys of several sections, and so each is in the global package.
GLOBAL_GROUPS = ("method", "dataset", "experiment", "class_order")
SECTIONS = {*GLOBAL_GROUPS, "backbone", "classifiers", "head", "memory", "split", "train"}
PACKAGE_LINE = re.compile(r"(?:[ \t]*(?:#.*|---.*|%.*)?\n)*?[ \t]*(?:--- +)?#[ \t]*@package[ \t]+(\S+)")


class FileConfigSource(file_config_source.FileConfigSource):
    """Hydra's own passes over that line below a comment, `---` or a byte-order mark. Its registry needs this name."""

    def load_config(self, config_path: str) -> ConfigResult:
        file = Path(self.path, self._normalize_file_name(config_path))
        try:
            result = super().load_config(config_path)
        except (yaml.YAMLError, UnicodeDecodeError) as error:
            cause = " ".join(str(error).split())
            raise UserError(f"{file} is not YAML in UTF-8, indented with spaces: {cause}") from None
        if found := PACKAGE_LINE.match(file.read_text(encoding="utf-8-sig")):
            result.header["package"] = found[1]
        elif config_path.partition("/")[0] in GLOBAL_GROUPS and SECTIONS & set(result.config):
            raise UserError(f"{file} sets whole sections, so it must start with the line: # @package _global_")
        return result


@contextmanager
def package_lines_read() -> Iterator[None]:
    sources = SourcesRegistry.instance().types
    theirs, sources["file"] = sources.get("file", file_config_source.FileConfigSource), FileConfigSource
    try:
        yield
    finally:
        SourcesRegistry.instance().types["file"] = theirs
