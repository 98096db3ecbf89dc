"""A user's function as it was when it was looked up: its key, and its journey to another process."""

import secrets
import threading
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from tsbench.distances.plugins.folder import PrivateModules
from tsbench.distances.plugins.state import Snapshot
from tsbench.errors import DataError, TsbenchError, UsageError, unknown_name
from tsbench.progress import log

_MAKING = threading.RLock()


def remembered(key: Hashable, make: Callable[[], Any]) -> Any:
    """What `make` returned for this key, if that was lately. No two threads make the same thing."""
    with _MAKING:
        if not (slot := _slot(key)):
            slot.append(make())
        return slot[0]


@lru_cache(maxsize=48)
def _slot(key: Hashable) -> list[Any]:
    return []


class Plugin:
    """One that comes from a file carries the text of its modules, so a worker need not have them."""

    def __init__(self, name: str, function: Callable[..., Any], file: tuple | None = None) -> None:
        self.name, self.function, self._origin = name, function, file or function
        state = Snapshot(function)
        self._digest, self._doubt, self._packages = state.digest, state.doubt, state.packages
        #: It belongs to this lookup alone, and so is the key of whatever must not be reused.
        self.token = secrets.token_hex(16)
        #: Equal for two plug-ins that are sure to be the same.
        self.source = self.token if state.doubt else state.digest
        #: What has been made of the function in this process.
        self.derived: dict[Any, Any] = {}
        self._keyed = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plugin) and self.source == other.source

    def __hash__(self) -> int:
        return hash(self.source)

    def key(self, params: dict[str, Any]) -> str:
        """What results are stored under. Unless they can be shown to hold, no later lookup has it."""
        doubt = self._doubt or Snapshot(tuple(params.values())).doubt
        if doubt and not self._keyed:
            log.info("%s is computed anew in each run, because it uses %s.", self.name, doubt)
        self._keyed = True
        return self.token if doubt else self.source

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "function"} | {"derived": {}}

    @cached_property
    def function(self) -> Callable[..., Any]:
        """After a journey it is unpacked once, though every task of a run brings it again."""
        return remembered((self.token, self._keyed), self._unpacked)

    def _unpacked(self) -> Callable[..., Any]:
        function = self._origin
        if not callable(function):
            path, name, texts = function
            function = _member(PrivateModules(path, texts), path, name)
        if not self._keyed or (state := Snapshot(function)).digest == self._digest:
            return function
        theirs, ours = sorted(state.packages - self._packages), sorted(self._packages - state.packages)
        cause = (
            f"It has {', '.join(theirs)} in place of {', '.join(ours)}. Install the same everywhere."
            if theirs and ours
            else "A module or a file that it reads differs there, or a global is random. "
            "Restart the workers with the same files, or name the function as file.py:function."
        )
        raise TsbenchError(f"{self.name} is not the same on the worker. {cause}")


def from_file(reference: str, short: str | None = None) -> Plugin:
    """Run the file of `file.py:function`, anew, since anything that it reads may have changed."""
    file, _, name = (part.strip() for part in reference.rpartition(":"))
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"There is no file {file!r}. Name your own distance as path/to/file.py:function.")
    modules = PrivateModules(path)
    return Plugin(short or f"{path.name}:{name}", _member(modules, path, name), (path, name, modules.texts))


def _member(modules: PrivateModules, path: Path, name: str) -> Callable[..., Any]:
    try:
        members = vars(modules.run())
    except (Exception, SystemExit) as error:
        raise DataError(f"{path.name} failed to load: {type(error).__name__}: {error}") from error
    if not callable(members.get(name)):
        raise unknown_name(f"function in {path.name}:", name, [k for k, v in members.items() if callable(v)])
    return members[name]
