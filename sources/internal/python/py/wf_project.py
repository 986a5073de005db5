"""Imports the project's code, and tells wf each file that it read."""

from __future__ import annotations

import base64
import difflib
import importlib
import importlib.util
import linecache
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

from wf_authoring import _Node
from wf_nodes import Function, name_of
from wf_records import Unmappable


class LoadError(Exception):
    def __init__(self, setting: str, message: str) -> None:
        super().__init__(message)
        self.setting = setting


class _Loader(SourceFileLoader):
    """Compiles the given bytes. A cached .pyc can miss an edit made within a second."""

    def __init__(self, name: str, path: str, read: Callable[[], bytes]) -> None:
        super().__init__(name, path)
        self._read = read

    def get_code(self, fullname: str | None) -> CodeType:
        source = self._read()
        code = compile(source, self.path, "exec", dont_inherit=True)
        # Tracebacks quote the code that runs, not a later edit.
        lines = importlib.util.decode_source(source).split("\n")
        linecache.cache[self.path] = len(source), None, [f"{n}\n" for n in lines], self.path
        return code


class Project:
    """A finder for the modules under root. Pinned files take the place of those on disk."""

    def __init__(self, root: str, pinned: list[Any], report: Callable[[Any], None]) -> None:
        self._root = os.path.join(root, "")
        self._pinned = {file["module"]: file for file in pinned if not file.get("missing")}
        self._report = report
        for file in self._pinned.values():
            report(file)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._pinned:
            origin = self._pinned[name]["path"]
        else:
            spec = PathFinder.find_spec(name, path)
            if not (spec and isinstance(spec.loader, SourceFileLoader) and self._owns(spec.origin)):
                return spec
            origin = spec.origin
        if name.rpartition(".")[2] == "wf_authoring":
            # A project's copy is for its editor: the worker knows only its own Outcome class.
            return ModuleSpec(name, _Loader(name, "<wf>/alias", lambda: _ALIAS))
        loader = _Loader(name, origin, lambda: self._read(name, origin))
        return importlib.util.spec_from_file_location(name, origin, loader=loader)

    def _owns(self, path: str | None) -> bool:
        if not path or not path.startswith(self._root):
            return False
        return "site-packages" not in path[len(self._root) :] and not path.startswith(_LIBRARY)

    def _read(self, name: str, path: str) -> bytes:
        if name in self._pinned:
            return base64.b64decode(self._pinned[name]["source"])
        with open(path, "rb") as file:
            source = file.read()
        self._report({"module": name, "path": path, "source": base64.b64encode(source).decode()})
        return source

    def load(self, module: str, registry: str) -> tuple[dict[str, Function], list[str]]:
        """Return the functions by name, and why others are left out. Raises LoadError."""
        functions: dict[str, Function] = {}
        left_out = []
        imported = self._import(module)
        for entry in _entries(imported, registry):
            try:
                if name_of(entry) in functions:
                    raise Unmappable("an earlier function has the same name")
                functions[name_of(entry)] = Function(entry)
            except Exception as error:
                left_out.append(f"the function {name_of(entry)} is left out: {error}")
        for name in sorted(_unlisted(imported) - functions.keys()):
            left_out.append(f"the function {name} is left out: add it to {module}.{registry}")
        return functions, left_out

    def _import(self, name: str) -> ModuleType:
        top = name.partition(".")[0]
        if top in sys.modules:
            raise LoadError("/module", f"Python has a module {top} of its own; rename yours")
        sys.path.insert(0, os.path.dirname(self._root))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            return importlib.import_module(name)
        except BaseException as error:
            if isinstance(error, ModuleNotFoundError) and error.name:
                self._watch(error.name)
                if f"{name}.".startswith(f"{error.name}."):
                    root = os.path.dirname(self._root)
                    raise LoadError("/module", f"there is no module {name} in {root}") from None
            raise LoadError("/module", f"importing {name} failed: {self._cause(error)}") from None

    def _watch(self, name: str) -> None:
        stem = os.path.join(self._root, *name.split("."))
        for path in (stem + ".py", os.path.join(stem, "__init__.py")):
            if not os.path.exists(path):
                self._report({"module": name, "path": path, "missing": True})

    def _cause(self, error: BaseException) -> str:
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        cause = summary(error)
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno))
            cause = f"{type(error).__name__}: {error.msg}"
        if isinstance(error, ModuleNotFoundError):
            cause += f" (the interpreter is {sys.executable})"
        own = [place for place in places if self._owns(place[0])] or places
        return f"{own[-1][0]}:{own[-1][1]}: {cause}"


_ALIAS = b"import sys; sys.modules[__name__] = sys.modules['wf_authoring']"
_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")


def _entries(module: ModuleType, registry: str) -> Sequence[Any]:
    if not hasattr(module, registry):
        near = difflib.get_close_matches(registry, dir(module), n=1)
        advice = f'did you mean "{near[0]}"?' if near else f"add `{registry} = [your, functions]`"
        raise LoadError("/registry", f"{module.__name__} has no {registry}; {advice}")
    entries = getattr(module, registry)
    if not isinstance(entries, (list, tuple)):
        found = f"{module.__name__}.{registry} is of type {type(entries).__name__}"
        raise LoadError("/registry", f"{found}, and must be a list of functions")
    return entries


def _unlisted(module: ModuleType) -> set[str]:
    """Name the module's own @node functions that no list has; another source may use any list."""
    values = list(vars(module).values())
    lists = [value for value in values if type(value) in (list, tuple)]
    listed = {name_of(entry) for entries in lists for entry in entries if _is_function(entry)}
    own = [v for v in values if type(v) is _Node and v.__module__ == module.__name__]
    return {name_of(function) for function in own} - listed


def _is_function(value: object) -> bool:
    return type(value) in (_Node, FunctionType)


def summary(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return type(error).__name__ + (f": {text}" if text else "")
