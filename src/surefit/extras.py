"""Libraries that only some features need."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, or name the extra that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        message = f'{purpose} needs {module}. Install it with: pip install "surefit[{extra}]"'
        raise ModuleNotFoundError(message, name=error.name) from error
