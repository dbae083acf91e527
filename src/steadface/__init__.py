"""Face representations that hold steady, and instruments that measure how steady they are.

The names in ``__all__`` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names are imported on first use, so that `steadface --help` never waits for NumPy.
_HOMES = {
    "Head": "stimuli.heads",
    "InputError": "base.errors",
    "NoFaceError": "base.errors",
    "Representation": "representations.base",
    "SteadfaceError": "base.errors",
    "TemplateModel": "representations.signatures.model",
    "align": "instruments.align",
    "audit": "instruments.audit",
    "benchmark": "instruments.benchmark",
    "calibrate": "instruments.calibrate",
    "check_model": "instruments.check",
    "embed": "instruments.embed",
    "equate": "instruments.equate",
    "evaluate": "instruments.evaluate",
    "fetch": "instruments.fetch",
    "identify": "instruments.identify",
    "layers": "instruments.layers",
    "learn": "instruments.learn",
    "load": "representations.zoo",
    "models": "instruments.models",
    "render": "instruments.render",
    "reproduce": "papers.reproduce",
    "screen": "instruments.screen",
    "settings": "base.runtime",
    "verify": "instruments.verify",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'steadface' has no attribute {name!r}")
    return getattr(import_module(f"steadface.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
