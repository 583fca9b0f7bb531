"""Names a table's rows by their method, by how they depart from it, and by what tells them apart."""

import json
import re
from collections import Counter, defaultdict
from functools import cache
from typing import Any

from cil_lightning.config.files import method_files, read_conf
from cil_lightning.config.keys import flatten, under
from cil_lightning.config.settings import without_nulls
from cil_lightning.store.catalog import StoredRun

# Named whenever they differ within a table. Other keys are left out where they only follow from the method.
ALWAYS_NAMED = ("backbone.kind", "backbone.name", "dataset.image_size", "classes")
# With the plugins, these make a method what it is.
DEFINING = ("headline", "head.kind")
PRETRAINED = " (pretrained)"
PLUGIN = re.compile(r"method\.plugins\.([^.]+)")
CLASSIFIER = re.compile(r"classifiers\.([^.]+)")


def labels_of(examples: list[StoredRun], runs: list[StoredRun]) -> list[str]:
    """The label of each row, given one run of each and all the table's `runs`."""
    # An exemplar-free method has no memory settings, and that is no difference worth naming.
    varying = _varying(examples, ignoring_unset=True)

    def shared_keys(method: str) -> set[str]:
        """A part's setting that was overridden for one method says nothing of another's."""
        by_hand = {
            key
            for run in runs
            for key in run.origin["overridden"]
            if "." in key and (run.measured.method == method or not (PLUGIN.match(key) or CLASSIFIER.match(key)))
        }
        return varying & {*ALWAYS_NAMED, *by_hand}

    by_method: dict[str, list[StoredRun]] = defaultdict(list)
    for run in examples:
        by_method[run.measured.method].append(run)
    labels = {
        id(run): label
        for method, siblings in by_method.items()
        for run, label in zip(siblings, _labels(siblings, shared_keys(method)), strict=True)
    }
    return [labels[id(run)] for run in examples]


def unnamed_changes(run: StoredRun, label: str) -> list[str]:
    """What the command line changed in the method, and the label does not say."""
    keys = [key for key in run.origin["overridden"] if "." in key]
    of_method = ["method.plugins", "head", f"classifiers.{run.measured.headline}"]
    set_by_hand = [key for key in run.settings if under(key, keys) and under(key, of_method)]
    changes = [_assignment(run, key) for key in set_by_hand if run.settings[key] != {} and not key.endswith("(code)")]
    removed = any(key == "method.without" or key.startswith("~method.plugins.") for key in keys)
    return [one for one in changes if one not in label] + ["a plugin left out"] * (removed and " without " not in label)


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)


def _labels(siblings: list[StoredRun], shared_keys: set[str]) -> list[str]:
    """The labels of one method's rows. A changed method never bears the bare name, even if it is the only row."""
    keys, built_in = _telling_keys(siblings, shared_keys), _built_in_methods().get(siblings[0].measured.method)
    usual = _parts(PLUGIN, *([built_in] if built_in else (run.settings for run in siblings)))
    labels = []
    for run in siblings:
        words = [run.measured.method]
        if any(under(key, ["method.plugins"]) for key in run.settings):  # A run may have lost its config.yaml.
            words += _departures(_parts(PLUGIN, run.settings), usual)
        changed = {key for key in DEFINING if built_in and run.settings.get(key) != built_in[key]}
        words += [_assignment(run, key) for key in sorted(keys | changed) if run.settings.get(key) is not None]
        if run.scored_classes < (classes := len(run.measured.class_names)):
            words.append(f"(scored on {run.scored_classes} of {classes} classes)")
        labels.append(" ".join(words) + PRETRAINED * run.measured.pretrained)
    # Classifiers that are only scored beside the headline matter just where nothing else differs.
    told_apart = []
    for run, label in zip(siblings, labels, strict=True):
        duplicates = [
            _parts(CLASSIFIER, one.settings) for one, same in zip(siblings, labels, strict=True) if same == label
        ]
        usual = set.intersection(*duplicates) | (set.union(*duplicates) & _parts(CLASSIFIER, built_in or {}))
        told_apart.append(" ".join([label, *_departures(_parts(CLASSIFIER, run.settings), usual)]))
    repeated = {label for label, count in Counter(told_apart).items() if count > 1}
    return [f"{label} #{index + 1}" if label in repeated else label for index, label in enumerate(told_apart)]


def _telling_keys(siblings: list[StoredRun], shared_keys: set[str]) -> set[str]:
    def entry(key: str) -> str | None:
        return found[0] if (found := PLUGIN.match(key) or CLASSIFIER.match(key)) else None

    entries = [{entry(key) for key in run.settings} for run in siblings]
    all_entries, keys = set.union(*entries), _varying(siblings) | shared_keys
    for key in {key for run in siblings for key in run.settings if not key.startswith("parent.")} - all_entries:
        # A setting that a row leaves out differs too, unless its whole plugin is what the row lacks.
        alike = [run for run, own in zip(siblings, entries, strict=True) if entry(key) in {None, *own}]
        keys |= {key} if any(key not in run.settings for run in alike) and key != "method.plugins" else set()
    for train in ("train", "parent.train"):
        if all(run.settings.get(f"{train}.epochs") == run.settings.get(f"{train}.first_epochs") for run in siblings):
            keys.discard(f"{train}.first_epochs")
    # An extension takes most settings from its parent, and to name them once is enough.
    return keys - {
        f"parent.{key}"
        for key in keys
        if all(run.settings.get(key) == run.settings.get(f"parent.{key}") for run in siblings)
    }


def _varying(runs: list[StoredRun], ignoring_unset: bool = False) -> set[str]:
    """Keys that hold different values among the runs that have them."""
    values: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for key, value in run.settings.items():
            if not (ignoring_unset and value is None and key.startswith("memory.")):
                values[key].add(repr(value))
    return {key for key, seen in values.items() if len(seen) > 1}


@cache
def _built_in_methods() -> dict[str, dict[str, Any]]:
    """Each one's file as flat settings, with the defaults of the defining keys and of the classifiers."""
    defaults = {
        key: value for key, value in flatten(read_conf("config")).items() if under(key, [*DEFINING, "classifiers"])
    }
    return {name: without_nulls(defaults | flatten(values)) for name, values in method_files().items()}


def _parts(kind: re.Pattern[str], *settings: dict[str, Any]) -> set[str]:
    return {found[1] for one in settings for key in one if (found := kind.match(key))}


def _departures(own: set[str], usual: set[str]) -> list[str]:
    return [f"with {name}" for name in sorted(own - usual)] + [f"without {name}" for name in sorted(usual - own)]


def _assignment(run: StoredRun, key: str) -> str:
    return f"{key.removeprefix('method.plugins.')}={setting_text(run.settings[key])}"
