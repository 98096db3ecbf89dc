"""Arrange a shard of sketches as a tree of bounding boxes.

Sketches are halved, again and again, along the axis on which they vary most. Every cut falls between
subtrees, so the tree needs no pointers: node j holds the boxes of the children from `FAN` × j on. Leaves and
nodes are stored axis by axis, so that a search handles a sketch or a child in each vector lane.
"""

import numpy as np

from tsbench.compiled.kernel import helper, kernel
from tsbench.compiled.streaming import convert
from tsbench.compiled.vector import fill, load, store
from tsbench.subsequence.tree.cores import stride_of
from tsbench.subsequence.tree.sketch import WIDTH, Sketcher
from tsbench.subsequence.windows import Windows

LEAF, FAN, DEPTH = 32, 16, 4
#: The number of sketches under a node of each level, from the roots down, and then in a leaf.
SPANS = tuple(LEAF * FAN**height for height in range(DEPTH, -1, -1))
#: The names of a tree's arrays: the levels of nodes, then the leaves.
LEVELS = (*(f"level{depth}" for depth in range(DEPTH)), "leaves")
BYTES_PER_GROUP = WIDTH + 4 + 2 * WIDTH / LEAF * FAN / (FAN - 1)
#: While a shard is being built, for each of its groups.
WORKING_BYTES = BYTES_PER_GROUP + 10

_SAMPLE = 128  # sketches that choose the axis of a cut


def build_shard(groups: Windows, sketcher: Sketcher) -> dict[str, np.ndarray]:
    """The rows that these whole groups add to each array of the tree. All shards but the last fill roots."""
    count = groups.count // stride_of(groups.length)
    rows = -(-count // LEAF) * LEAF
    codes, (ids, strays) = np.empty((rows, WIDTH), np.uint8), np.empty((2, rows + 1), np.uint32)
    sketcher.sketch(groups, codes, ids)
    codes[count:], ids[count:] = codes[count - 1], ids[count - 1]
    scratch = np.empty(count, np.uint8), strays, np.empty(WIDTH, np.float32), np.empty((2, 256), np.int64)
    _arrange(codes, ids, (sketcher.steps**2).astype(np.float32), *scratch)
    leaves = codes.reshape(-1, WIDTH, LEAF)
    boxes = np.empty((len(leaves), 2, WIDTH), np.uint8)
    _close_leaves(leaves, boxes, np.empty((LEAF, WIDTH), np.uint8))
    arrays: dict[str, np.ndarray] = {"ids": ids[:count], LEVELS[-1]: leaves}
    for name in LEVELS[-2::-1]:
        nodes = np.pad(boxes, ((0, -len(boxes) % FAN), (0, 0), (0, 0)), mode="edge").reshape(
            -1, FAN, 2, WIDTH
        )
        arrays[name] = np.ascontiguousarray(nodes.transpose(0, 3, 2, 1))
        boxes = np.stack([nodes[:, :, 0].min(axis=1), nodes[:, :, 1].max(axis=1)], axis=1)
    return arrays


@helper
def _widest_axis(codes: np.ndarray, start: int, stop: int, weights: np.ndarray, spreads: np.ndarray) -> int:
    total = squares = fill(np.float32(0), WIDTH)
    taken, step = 0, (stop - start) // _SAMPLE + 1
    while start < stop:
        values = convert(load(codes, start * WIDTH, WIDTH), np.float32)
        total, squares, taken, start = total + values, squares + values * values, taken + 1, start + step
    store(spreads, 0, (squares * taken - total * total) * load(weights, 0, WIDTH))
    best, widest = 0, spreads[0]
    for axis in range(1, WIDTH):
        if spreads[axis] > widest:
            best, widest = axis, spreads[axis]
    return best


@kernel
def _arrange(
    codes: np.ndarray,
    ids: np.ndarray,
    weights: np.ndarray,
    keys: np.ndarray,
    strays: np.ndarray,
    spreads: np.ndarray,
    tables: np.ndarray,
) -> None:
    """Each cut moves the sketches that are lowest on one axis to the front: whole subtrees of them."""
    tally, stops = tables[0], tables[1]
    start, depth, stops[0] = np.int64(0), 0, len(keys)
    while depth >= 0:
        count = stops[depth] - start
        if count <= LEAF:
            start, depth = start + count, depth - 1
            continue
        axis = _widest_axis(codes, start, start + count, weights, spreads)
        for value in range(256):
            tally[value] = 0
        for i in range(count):
            keys[i] = codes[np.uint64(start + i), axis]
            tally[keys[i]] += 1
        unit = LEAF
        while unit * FAN < count and unit < SPANS[0]:
            unit *= FAN
        left = (count + unit - 1) // unit // 2 * unit
        threshold, ties = 0, left  # `ties` of the keys that equal the threshold go to the left
        while tally[threshold] < ties:
            ties -= tally[threshold]
            threshold += 1
        found = 0
        for i in range(count):  # without a branch: the strays of the left part, then as many of the right
            ties -= keys[i] == threshold
            strays[np.uint64(found)] = start + i
            found += (keys[i] < threshold + (ties >= 0)) != (i < left)
        for k in range(found // 2):
            a, b = strays[k], strays[np.uint64(found // 2 + k)]
            row = load(codes, a * WIDTH, WIDTH)
            store(codes, a * WIDTH, load(codes, b * WIDTH, WIDTH))
            store(codes, b * WIDTH, row)
            ids[a], ids[b] = ids[b], ids[a]
        depth += 1
        stops[depth] = start + left


@kernel
def _close_leaves(leaves: np.ndarray, boxes: np.ndarray, rows: np.ndarray) -> None:
    """Turn each leaf over, from a row for each sketch to a row for each axis, and find its box."""
    for leaf in range(len(boxes)):
        for lane in range(len(rows)):
            store(rows, lane * WIDTH, load(leaves, (leaf * LEAF + lane) * WIDTH, WIDTH))
        for axis in range(WIDTH):
            low = high = rows[0, axis]
            for lane in range(len(rows)):
                leaves[leaf, axis, lane] = code = rows[lane, axis]
                low, high = code if code < low else low, code if code > high else high
            boxes[leaf, 0, axis], boxes[leaf, 1, axis] = low, high
