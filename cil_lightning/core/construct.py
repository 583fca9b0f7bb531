"""Builds a plugin or classifier from its settings, checked against the annotations of its constructor."""

import inspect
from typing import Any, TypeVar

from pydantic import ConfigDict, ValidationError, create_model

from cil_lightning.errors import UserError, suggest
from cil_lightning.settings import Options, explain

T = TypeVar("T")


def complete_options(kind: type, options: Options, key: str) -> Options:
    """The checked options, with the constructor's defaults filled in."""
    signature = inspect.signature(kind, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        p.name: (Any if p.annotation is p.empty else p.annotation, ... if p.default is p.empty else p.default)
        for p in signature
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    for name in options:
        if name not in fields:
            raise UserError(f"{key} has no setting '{name}'. {suggest(name, fields)}")
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    try:
        return dict(create_model("Options", __config__=config, **fields).model_validate(options))
    except ValidationError as error:
        raise UserError(explain(error, key)) from None


def construct(kind: type[T], options: Options, key: str) -> T:
    return kind(**complete_options(kind, options, key))
