"""Hold BLAS to one thread. It rounds differently with each number, and would compete with our own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class _Limit:
    """The process has one setting, so the first user to begin sets it and the last to end restores it."""

    lock = threading.Lock()
    users = 0
    limiter: Any = None


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _let_go() -> None:
    """Later releases of threadpoolctl ignore every thread but the first to set a limit, until it lets go."""
    for library in _libraries().lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _Limit.lock:
        if not _Limit.users:
            _Limit.limiter = _libraries().limit(limits=1)
            _let_go()
        _Limit.users += 1
    try:
        yield
    finally:
        with _Limit.lock:
            _Limit.users -= 1
            if not _Limit.users:
                _Limit.limiter.restore_original_limits()
                _let_go()
