import threading

import pytest

from tsbench.compiled.threads import thread_map
from tsbench.errors import UsageError


def test_nested_maps_keep_their_order_on_one_pool():
    def outer(n):
        return thread_map(lambda k: (n + k, threading.get_ident()), range(3), jobs=2)

    results = [pair for row in thread_map(outer, [0, 3, 6], jobs=2) for pair in row]
    assert [value for value, _ in results] == list(range(9))
    assert len({thread for _, thread in results}) <= 2


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda n: 1 / n, [1, 0, 2])
    with pytest.raises(UsageError, match="jobs"):
        thread_map(str, [1], jobs=0)
