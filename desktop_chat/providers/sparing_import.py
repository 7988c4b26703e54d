"""Imports a large pure-Python library, and leaves each module of some of its parts until it is used.

`sys.set_lazy_imports` would also reach what other threads import meanwhile.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class _Finder:
    def __init__(self, package: str, deferred: tuple[str, ...]) -> None:
        self._package, self._deferred = package, deferred

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] == self._package else None
        if spec and spec.loader:
            spec.loader.create_module = self._create_module  # type: ignore[method-assign]
        return spec

    def _create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        # Python defers the module's import of each name that is in this.
        vars(module)["__lazy_modules__"] = self
        return module

    def __contains__(self, name: str) -> bool:
        return name.startswith(self._deferred)


def import_sparingly(package: str, *, deferred: tuple[str, ...]) -> None:
    sys.meta_path.insert(0, _Finder(package, tuple(f"{package}.{part}" for part in deferred)))
    importlib.import_module(package)
