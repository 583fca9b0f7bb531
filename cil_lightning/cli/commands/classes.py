"""Lists a run's classes, or makes a new run with classes dropped, renamed or merged, or with images forgotten."""

import argparse
import shlex
import sys
from pathlib import Path

from cil_lightning.cli.commands.options import add_code_options
from cil_lightning.common.errors import UserError, is_text, short_errors, shortlist, suggest
from cil_lightning.common.text import counted, visible
from cil_lightning.data.listing import clean_name
from cil_lightning.data.pictures.files import pictures_to_predict
from cil_lightning.reporting.summary import headline_lines
from cil_lightning.store.migrations import FORMAT_VERSION
from cil_lightning.store.run_folder import RunFolder


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m cil_lightning.classes", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("--drop", action="append", default=[], metavar="NAME")
    parser.add_argument("--rename", action="append", default=[], metavar="OLD=NEW", help="a known NEW merges the two")
    parser.add_argument(
        "--forget", action="extend", nargs="+", default=[], type=Path, metavar="PATH", help="pictures, or folders"
    )
    parser.add_argument("--out", type=Path, metavar="NEW_RUN", help="the run itself is left as it is")
    parser.add_argument("--force", action="store_true", help="replace your own files there that are named like a run's")
    add_code_options(parser)
    options = parser.parse_args(arguments)
    command = shlex.join([*parser.prog.split(), *(sys.argv[1:] if arguments is None else arguments)])
    with short_errors():
        if options.out:
            print("\n".join(map(visible, _edit(options, command))))
        elif options.drop or options.rename or options.forget:
            raise UserError("A change makes a new run. Name its folder by --out.")
        else:
            from cil_lightning.upkeep.listing import listing

            print(listing(RunFolder(options.run)))


def _edit(options: argparse.Namespace, command: str) -> list[str]:
    source, out = RunFolder(options.run), RunFolder(options.out)
    if out.path.resolve().is_relative_to(source.path.resolve()):
        raise UserError(f"--out {options.out} is within the run, which stays as it is. Name a new folder.")
    names = source.read_finished_results()["class_names"]
    renamed, files = _changes(names, options.drop, options.rename), _files(options.forget)
    if (
        not (renamed or files) and source.read_config()["format_version"] == FORMAT_VERSION
    ):  # An earlier one is written anew.
        raise UserError(
            "Nothing would change. Give --forget PATH, --drop NAME or --rename OLD=NEW, of the classes "
            f"{shortlist(names, 100)}."
        )
    out.refuse_occupied("Choose another --out.", options.force)

    from cil_lightning.upkeep.editing import Edit

    code_dirs = [str(options.config_dir.absolute())] if options.config_dir else []
    edit, lines = Edit(source, code_dirs if options.trust_code else None), []
    if files:
        forgetting, emptied = edit.forget(files, [name for name, new in renamed.items() if new is None])
        renamed |= dict.fromkeys(emptied)
    edit.rename(renamed)
    edit.write(out, command, options.force)
    if files:
        lines += [
            f"Forgot {counted(len(files), 'picture')}. The run had {forgetting.found.sum():,} of them or their near "
            f"copies. Deleted {counted(forgetting.clear_caches(), 'file')} of the cache.",
            "The result is that of a run that never had them."
            if edit.exact
            else "What was stored of them is gone, but the weights and statistics keep their influence.",
            f"{source.path} and the runs before it still hold them, as do evaluations made of them. Delete those too.",
        ]
    lines += [*_lines(names, renamed), f"Wrote {out.path}, with {len(edit.results['class_names'])} classes."]
    scoring = f"It has no figures yet. For them: python -m cil_lightning.evaluate {shlex.quote(str(out.path))} PATH"
    return lines + (headline_lines(edit.results) or [scoring])


def _files(paths: list[Path]) -> list[Path]:
    if missing := [path for path in paths if not path.exists()]:
        raise UserError(f"These paths do not exist: {shortlist(missing)}.")
    files = [file for path in paths for file in (pictures_to_predict(path) if path.is_dir() else [path])]
    if paths and not files:
        raise UserError(f"There are no pictures in {shortlist(paths)}.")
    return files


def _changes(names: list[str], drops: list[str], renames: list[str]) -> dict[str, str | None]:
    """All names are those of the source, so two classes can swap theirs."""
    renamed: dict[str, str | None] = {}
    for old, new in [*((clean_name(name), None) for name in drops), *(_pair(text, names) for text in renames)]:
        if old not in names:
            raise UserError(f"The run has no class '{old}'. {suggest(old, names)}")
        if renamed.setdefault(old, new) != new:
            raise UserError(f"The class '{old}' is named twice, for different ends. Keep one.")
    return {old: new for old, new in renamed.items() if old != new}


def _pair(text: str, names: list[str]) -> tuple[str, str]:
    """A name may itself hold an equals sign."""
    text = clean_name(text)
    pairs = [(text[:place], text[place + 1 :]) for place, letter in enumerate(text) if letter == "="]
    if not pairs:
        raise UserError(f"--rename {text} lacks its new name. Write OLD=NEW.")
    (old, new), *others = [pair for pair in pairs if pair[0] in names] or pairs[:1]
    if others:
        raise UserError(f"--rename {text} could mean the class '{old}' or '{others[0][0]}'.")
    if not new or new != new.strip():
        raise UserError(f"The new name of '{old}' is empty, or has spaces at an end. To remove a class, use --drop.")
    if not is_text(new):
        raise UserError(f"The new name {new!a} is not UTF-8.")
    return old, new


def _lines(names: list[str], renamed: dict[str, str | None]) -> list[str]:
    lines = []
    for new in dict.fromkeys(renamed.values()):
        members = [name for name in names if renamed.get(name, name) == new]
        verb = "Merged {} into {}." if len(members) > 1 else "Renamed {} to {}."
        lines.append(("Dropped {}." if new is None else verb).format(", ".join(members), new))
    return lines
