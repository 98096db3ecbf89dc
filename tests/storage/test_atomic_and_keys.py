from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tsbench.storage.atomic import atomic_file, ensure_folder
from tsbench.storage.keys import digest


def test_a_failed_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "table.csv"
    target.write_text("old")
    with pytest.raises(OSError, match="full"), atomic_file(target) as partial:
        partial.write_text("ne")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_is_built_once_and_a_killed_build_is_cleared(tmp_path):
    (tmp_path / ".entry.partial-killed").mkdir()
    builds = []

    def ensure(_):
        return ensure_folder(tmp_path / "entry", lambda folder: True, builds.append)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(ensure, range(8))) == {tmp_path / "entry"}
    assert len(builds) == 1
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["entry"]


def test_a_digest_follows_values_and_shape_but_not_layout():
    values = np.arange(6.0).reshape(2, 3)
    assert digest(values) == digest(np.asfortranarray(values))
    assert len({digest(values), digest(values.reshape(3, 2)), digest(values + 1e-15)}) == 3
