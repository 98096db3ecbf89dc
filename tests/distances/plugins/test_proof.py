"""What is traced and proved of a cell holds when Python and numpy compute it. Nothing here is compiled."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsbench.distances.plugins.cells.analysis import analysed
from tsbench.distances.plugins.cells.proof import RELATIVE, prove
from tsbench.distances.plugins.cells.terms import Obstacle
from tsbench.distances.plugins.plugin import Plugin

SPACE = {"math": math, "np": np, "root": math.sqrt, "count": iter(range(10**9))}


def verdict(expression):
    cell = eval(f"lambda d, u, l, x, y, p: {expression}".replace("gap", "abs(x - y)"), SPACE)
    found = analysed(Plugin("cell", cell), {"p": 1.5})
    if found.shape is None:
        return ("lanes" if found.traced else "table"), None
    try:
        proof = prove(found.shape, (-4.0, 4.0), 8, 1)
    except Obstacle:
        return "lanes", None
    return ("pruned" if proof.excess is None else "screened"), proof


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("gap ** p + min(d, u, l)", "screened"),
        ("min(gap, p) * (gap - min(gap, p) / 2) + min([d, u + p, l + p])", "screened"),
        ("1 - math.exp(-((x - y) ** 2) / (2 * p**2)) + min(d, u, l)", "screened"),
        ("np.log1p(gap / math.sqrt(p)) + np.minimum(d, np.minimum(u, l))", "screened"),
        ("root(1 + (x - y) ** 2) - 1 + min(d, u, l)", "screened"),
        ("math.log(math.cosh(x - y)) + np.min([d, u, l])", "screened"),
        ("np.clip(gap, 0, p) + (d if d <= u and d <= l else u if u <= l else l)", "screened"),
        ("gap / (1 + abs(x) + abs(y)) + min(d, u, l)", "screened"),
        ("max(gap, min(d, u, l))", "screened"),
        ("min(d + gap, u + abs(x - p), l + abs(y - p))", "screened"),
        ("max(0, x * x + y * y - 2 * x * y) + min(d, u, l)", "pruned"),
        ("(gap > p) + min(d, u, l)", "pruned"),
        ("min(d if gap < p else math.inf, u + 1, l + 1)", "pruned"),
        ("gap - 1e-300 + min(d, u, l)", "lanes"),
        ("(-1 if 2.71828 < gap < 2.718281 else gap) + min(d, u, l)", "lanes"),
        ("gap / (abs(x) + abs(y)) + min(d, u, l)", "lanes"),
        ("math.sqrt(x) + min(d, u, l)", "lanes"),
        ("x * y + min(d, u, l)", "lanes"),
        ("gap + 0.999 * min(d, u, l)", "lanes"),
        ("gap + min(d, u, l, 100)", "lanes"),
        ("gap + max(d, u, l)", "lanes"),
        ("gap - math.log(math.exp(-d) + math.exp(-u) + math.exp(-l))", "lanes"),
        ("gap - np.logaddexp(-d, np.logaddexp(-u, -l))", "lanes"),
        ("gap % 1 + min(d, u, l)", "table"),
        ("gap + next(count) + min(d, u, l)", "table"),
        ("gap * isinstance(p, float) + min(d, u, l)", "table"),
    ],
)
def test_how_much_is_proved(expression, expected):
    assert verdict(expression)[0] == expected


def test_the_least_cost_of_a_warp_is_found():
    assert verdict("gap + min(d, u + 2 * p, l + p + 1)")[1].step == pytest.approx(2.5)


FORMS = [
    *(
        "({} + {})",
        "({} - {})",
        "({} * {})",
        "({} / (0.1 + abs({})))",
        "min({}, {})",
        "max({}, {})",
        "abs({})",
    ),
    *(
        "np.sqrt(abs({}))",
        "np.exp(-{})",
        "np.log1p({})",
        "np.tanh({})",
        "({} ** 2)",
        "(abs({}) ** p)",
        "np.cos({})",
    ),
    "({} if {} < {} else {})",
]


def random_cost(random, depth):
    if depth == 0 or random.random() < 0.15:
        return random.choice(["(x - y)", "gap", "gap", "x", "y", "p", "0.3"])
    return random.choice(FORMS).format(*(random_cost(random, depth - 1) for _ in range(4)))


@pytest.mark.filterwarnings("ignore:invalid value")
@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_a_proof_holds_for_random_costs(seed):
    random = np.random.default_rng(seed)
    text = random_cost(random, 3)
    _, proof = verdict(f"{text} + min(d, u, l)")
    if proof:
        cost = eval(f"lambda x, y, p: {text}".replace("gap", "abs(x - y)"), SPACE)
        x = random.choice([*random.uniform(-4, 4, 50), -4, 0, 0.3, 1.5, 4], 200)
        y = np.clip(
            x + random.choice([0, 1e-7, 1e-3, 0.3, 1.5, 8], 200) * random.choice([-1, 1, 0.77], 200), -4, 4
        )
        for point in zip(x, y, np.full(200, 1.5), strict=True):
            assert (exact := cost(*point)) >= proof.step >= 0, text
            if proof.excess is not None:
                assert float(cost(*np.float32(point))) <= (1 + RELATIVE) * exact + proof.excess, text
