"""Makes a module of the text that the app sent."""

import __future__

import ast
import copy
import importlib.util
import linecache
import sys
from pathlib import Path
from types import ModuleType
from typing import Optional

from .failures import report_at_load


def load(path: str, text: str, steps: Optional[list]) -> tuple[ModuleType, list]:
    """Runs all of it, or only the given steps. Also returns each failed step's position and cause."""
    module = _new_module(Path(path), is_whole=steps is None)
    # Tracebacks then quote the code that ran, even once the file has changed.
    linecache.cache[path] = (len(text), None, [line + "\n" for line in text.split("\n")], path)
    code = compile(text, path, "exec")
    if steps is None:
        exec(code, vars(module))
        return module, []
    statements = ast.parse(text).body
    flags = code.co_flags & __future__.annotations.compiler_flag
    failed = []
    for position, (index, alias) in enumerate(steps):
        statement = statements[index]
        if alias is not None:
            statement = copy.copy(statement)
            statement.names = [statement.names[alias]]
        try:
            exec(compile(ast.Module([statement], []), path, "exec", flags), vars(module))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - the app knows which tools this affects
            failed.append((position, report_at_load(error, path)))
    return module, failed


def _new_module(path: Path, *, is_whole: bool) -> ModuleType:
    stem = path.stem.replace(".", "_")
    # A file named calendar.py must not take the library's place.
    is_taken = stem in sys.modules or _is_installed(stem, path)
    has_own_name = stem == path.stem and not is_taken
    # A child process imports a function's module by its name, which would run a main program left out here.
    name = stem if is_whole and not is_taken else f"{stem}_tools"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    if not is_taken:
        sys.modules[stem] = module
    if name != path.stem and sys.platform == "linux":
        import multiprocessing

        # Only a forked child has a module that it cannot import.
        multiprocessing.set_start_method("fork")
    sys.argv[:] = [str(path)]
    sys.path.insert(0 if has_own_name else len(sys.path), str(path.parent))
    return module


def _is_installed(name: str, path: Path) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin != str(path)
