"""Words pydantic's complaints in terms of the keys that a user sets."""

from pydantic import ValidationError


def explain(error: ValidationError, prefix: str = "") -> str:
    """One line for each bad value. A union reports every branch, of which the first is enough."""
    lines: dict[str, str] = {}
    for fault in error.errors():
        path = [part for part in fault["loc"] if isinstance(part, str) and part.isidentifier()]
        key = ".".join(filter(None, [prefix, *(part for part in path if part not in ("int", "str", "bool", "float"))]))
        if fault["type"] == "value_error":
            lines.setdefault(key, f"{key or 'configuration'}: {fault['msg'].removeprefix('Value error, ')}")
        elif fault["type"].startswith("missing"):
            lines.setdefault(key, f"{key} must be set.")
        else:
            lines.setdefault(key, f"{key}={fault['input']!r}: {fault['msg']}.")
    return "\n".join(lines.values())
