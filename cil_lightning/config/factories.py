"""How every part is built: a short name or a `_target_` gives a callable, and the other keys are its arguments."""

import inspect
import pkgutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from torch import nn

from cil_lightning.common.errors import UserError, suggest
from cil_lightning.config.settings import TARGET, Options, Settings
from cil_lightning.config.validation import explain

T = TypeVar("T")


@dataclass(frozen=True)
class Factory(Generic[T]):
    """A part's class, with the checked arguments that build it."""

    kind: type[T]
    options: Options

    def build(self) -> T:
        part = self.kind(**self.options)
        if isinstance(part, nn.Module) and "_modules" not in vars(part):
            raise UserError(f"{self.kind.__name__}.__init__ must first call super().__init__().")
        return part


def factory(
    key: str,
    kind: str,
    written: Options,
    known: Mapping[str, type[T]],
    base: type[T],
    code_dirs: Sequence[str],
    other_keys: Iterable[str] = (),
) -> Factory[T]:
    """Find the subclass of `base` that the settings name, and check its options against its constructor's types."""
    options = {name: value for name, value in written.items() if name != TARGET}
    if TARGET in written:
        found = find(str(written[TARGET]), code_dirs)
        if not (isinstance(found, type) and issubclass(found, base)):
            raise UserError(f"_target_: {written[TARGET]} is not a subclass of cil_lightning.{base.__name__}.")
    elif kind in known:
        found = known[kind]
    else:
        raise UserError(
            f"There is no {base.__name__.lower()} '{kind}'. {suggest(kind, known)} Your own needs a _target_."
        )
    return Factory(found, _complete(found, options, key, other_keys))


def admit_code(settings: Settings) -> None:
    """Put a run's folders on Python's path. One that names no code has not been trusted, so its folders stay off."""
    _search_in(settings.origin.code_dirs if settings.targets else ())


def _search_in(code_dirs: Sequence[str]) -> None:
    sys.path += [folder for folder in code_dirs if folder not in sys.path]


def find(target: str, code_dirs: Sequence[str]) -> Any:
    """Imports code, so a stored run's target comes here only if the user trusts it."""
    _search_in(code_dirs)
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UserError(
            f"_target_: {target} cannot be imported ({error}). Check its spelling, or put its file in the --config-dir."
        ) from None


def instantiate(
    key: str, written: Options, code_dirs: Sequence[str], *leading: Any, offered: Mapping[str, Any] | None = None
) -> Any:
    """Call a `_target_` of any library, whose annotations need not be checkable. Nested targets are built first.

    It gets those of the `offered` arguments that it has a parameter for, unless they are written.
    """

    def built(value: Any) -> Any:
        if isinstance(value, dict):
            return instantiate(key, value, code_dirs) if TARGET in value else {k: built(v) for k, v in value.items()}
        return [built(item) for item in value] if isinstance(value, list) else value

    if TARGET not in written:
        raise UserError(f"{key} needs a _target_, such as +{key}._target_=module.Class.")
    kind = find(str(written[TARGET]), code_dirs)
    options = {name: built(value) for name, value in written.items() if name != TARGET}
    accepted = parameters(kind)
    if accepted and not any(one.kind is one.VAR_KEYWORD for one in accepted.values()):
        _refuse_unknown(key, options, accepted)
    options = {name: value for name, value in (offered or {}).items() if name in accepted} | options
    try:
        return kind(*leading, **options)
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"{key}: {written[TARGET]} could not be built. {type(error).__name__}: {error}") from error


def parameters(kind: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(kind).parameters
    except (TypeError, ValueError):
        return {}


def _complete(kind: type, options: Options, key: str, other_keys: Iterable[str]) -> Options:
    model = _options_model(kind)
    _refuse_unknown(key, options, dict.fromkeys([*model.model_fields, *other_keys]))
    try:
        return dict(model.model_validate(options))
    except ValidationError as error:
        raise UserError(explain(error, key)) from None


@cache
def _options_model(kind: type) -> type[BaseModel]:
    signature = inspect.signature(kind, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        p.name: (Any if p.annotation is p.empty else p.annotation, ... if p.default is p.empty else p.default)
        for p in signature
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False, coerce_numbers_to_str=True)
    return create_model("Options", __config__=config, **fields)


def _refuse_unknown(key: str, options: Options, known: Iterable[str]) -> None:
    for name in options:
        if name not in known:
            raise UserError(f"{key} has no setting '{name}'. {suggest(name, known)}")
