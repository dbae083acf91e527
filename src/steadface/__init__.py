"""Face representations that hold steady, and instruments that measure how steady they are.

The names in ``__all__`` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names are imported on first use, so that `steadface --help` never waits for NumPy.
_HOMES = {
    "InputError": "errors",
    "NoFaceError": "errors",
    "Representation": "representation",
    "SteadfaceError": "errors",
    "TemplateModel": "signatures.model",
    "align": "api.align",
    "audit": "api.audit",
    "benchmark": "api.benchmark",
    "embed": "api.embed",
    "fetch": "api.fetch",
    "identify": "api.identify",
    "learn": "api.learn",
    "load": "zoo",
    "models": "api.models",
    "render": "api.render",
    "reproduce": "papers.reproduce",
    "screen": "api.screen",
    "settings": "runtime",
    "verify": "api.verify",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'steadface' has no attribute {name!r}")
    return getattr(import_module(f"steadface.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
