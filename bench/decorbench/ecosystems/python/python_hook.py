"""Marks each call of a generator's `function`. Every Python in the sandbox runs this first."""

import contextlib
import contextvars
import functools
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_inside = contextvars.ContextVar("inside a generator", default=False)
_numbers = itertools.count()


def mark(*words: object) -> None:
    import subprocess

    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    argv = (str(word)[:2000].replace("\0", "") for word in words)
    subprocess.run(["decorbench-mark", *argv], executable="/bin/true")


def words_of(args: Sequence[object], options: dict[str, object]) -> Iterator[str]:
    for name, value in (*((None, arg) for arg in args), *options.items()):
        for item in value if isinstance(value, (list, tuple)) else [value]:
            if isinstance(item, (str, int, float, dict)) and item is not False:
                yield f"{name}={item}" if name else str(item)


@contextlib.contextmanager
def marked(generator: str, args: Sequence[object], options: dict[str, object]) -> Iterator[None]:
    if _inside.get():
        yield
        return
    number, token, code, error = next(_numbers), _inside.set(True), 0, ""
    mark("call", number, generator, *itertools.islice(words_of(args, options), 200))
    try:
        yield
    except BaseException as raised:
        if not isinstance(raised, SystemExit) or raised.code:
            code, error = 1, f"{type(raised).__name__}: {raised}"
        raise
    finally:
        mark("return", number, code, error)
        _inside.reset(token)


def watched(generator: str, function: Callable[..., Any]) -> Callable[..., Any]:
    import inspect

    def call(*args: object, **options: object) -> object:
        with marked(generator, args, options):
            return function(*args, **options)

    async def await_call(*args: object, **options: object) -> object:
        with marked(generator, args, options):
            return await function(*args, **options)

    return functools.wraps(function)(await_call if inspect.iscoroutinefunction(function) else call)


def wrap(module: ModuleType, generator: str, path: str) -> None:
    import inspect

    *owners, name = path.split(".")
    try:
        owner = functools.reduce(getattr, owners, module)
        found = inspect.getattr_static(owner, name)
    except AttributeError:
        found = None
    if isinstance(found, (staticmethod, classmethod)):
        setattr(owner, name, type(found)(watched(generator, found.__func__)))
    elif inspect.isfunction(found):
        setattr(owner, name, watched(generator, found))
    else:
        mark("missing", f"{module.__name__}:{path}")


class Finder:
    """Lets the other finders load a module, and then wraps the module's generator functions."""

    def __init__(self, functions: list[list[str]]) -> None:
        self.functions = functions

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        wanted = [(generator, at) for generator, module, at in self.functions if module == name]
        others = (f.find_spec(name, path, target) for f in sys.meta_path if f is not self)
        spec = next(filter(None, others), None) if wanted else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_wrap(module: ModuleType) -> None:
                execute(module)
                for generator, at in wanted:
                    wrap(module, generator, at)

            spec.loader.exec_module = execute_and_wrap  # type: ignore[method-assign]
        return spec


# A virtual environment reads its .pth files twice.
if __name__ == "hook" and not any(type(finder).__module__ == "hook" for finder in sys.meta_path):
    import json

    with open("/decor/control/functions.json") as listing:  # noqa: PTH123
        sys.meta_path.insert(0, Finder(json.load(listing)))
