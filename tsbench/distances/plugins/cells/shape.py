"""Read a cell as the cheapest of some moves, each of which adds costs to one neighbour."""

import math
import operator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

from tsbench.distances.plugins.cells.terms import DIFFERENCES, NEIGHBOURS, Obstacle, Term, in_order, term

_LEAST, _MOST = ("min", "minimum"), ("max", "maximum")
_RULES: dict[str, Any] = {"lt": operator.lt, "le": operator.le, "eq": operator.eq, "min": min, "max": max}
_RULES["where"] = lambda test, yes, no: yes if test else no


def without_branches(node: Term) -> Term:
    """The same value, NaN aside, with each `if` moved in to the operands that it chooses between."""
    if node.op != "where":
        return node
    return _as_extreme(node) or _choice(node.args[0], *map(without_branches, node.args[1:]))


def _choice(test: Term, yes: Term, no: Term) -> Term:
    if yes is no:
        return yes
    whole = term("where", test, yes, no)
    if extreme := _as_extreme(whole):
        return extreme
    if yes.op == no.op and yes.args and (yes.op != "where" or yes.args[0] is no.args[0]):
        differing = sum(a is not b for a, b in zip(yes.args, no.args, strict=True))
        if differing == 1 or (yes.follows_path and not test.follows_path):
            return term(yes.op, *(_choice(test, a, b) for a, b in zip(yes.args, no.args, strict=True)))
    return whole


def _as_extreme(node: Term) -> Term | None:
    """Comparisons that pick the least or the greatest of a few terms, in every order, as a min or a max."""
    inner: dict[Term, None] = {}
    leaves: dict[Term, None] = {}

    def visit(part: Term) -> None:
        if part.op not in _RULES:
            leaves[part] = None
        elif part not in inner:
            for arg in part.args:
                visit(arg)
            inner[part] = None

    visit(node)
    if len(leaves) > 4:
        return None
    possible = {"min", "max"}
    for ranks in product(range(len(leaves)), repeat=len(leaves)):
        values = dict(zip(leaves, ranks, strict=True))
        for part in inner:
            values[part] = _RULES[part.op](*map(values.get, part.args))
        possible = {op for op in possible if values[node] == _RULES[op](ranks)}
        if not possible:
            return None
    return reduce(partial(term, min(possible)), sorted(leaves, key=lambda leaf: not leaf.inputs))


class Move(NamedTuple):
    neighbour: str
    #: What is added to the neighbour, and what it is then raised to at the least, as in Fréchet's distance.
    added: tuple[Term, ...] = ()
    floors: tuple[Term, ...] = ()


@dataclass(frozen=True)
class MonotoneCell:
    """Such a cell never falls as a neighbour rises, and is infinite where all three are."""

    cell: Term
    moves: list[Move] = field(compare=False)

    @property
    def costs(self) -> list[Term]:
        return list(dict.fromkeys(cost for move in self.moves for cost in move.added + move.floors))

    @property
    def switches(self) -> bool:
        """Whether x and y decide which moves there are, as in LCSS."""
        return any(node.op == "where" and node.follows_path for node in in_order(self.cell))

    def rises_with(self, setting: Term) -> bool:
        """Whether a parameter is only ever added, or an operand of min and max."""
        affected: set[Term] = set()
        for node in in_order(self.cell):
            if node is setting or affected.intersection(node.args):
                affected.add(node)
                if node.args and node.op not in ("add", *_LEAST, *_MOST):
                    return False
            elif node.parameters & setting.parameters:
                return False
        return bool(affected)

    def over_channels(self) -> "MonotoneCell":
        """With each cost summed over the channels, apart from a penalty that is added to it."""

        def summed(node: Term) -> Term:
            penalised = node.op == "add" and any(not a.inputs and a.value >= 0 for a in node.args)
            if node.follows_path or penalised:
                return term(node.op, *map(summed, node.args))
            return term("sum", node) if node.inputs else node

        return shape_of(summed(self.cell))


def shape_of(cell: Term) -> MonotoneCell:
    return MonotoneCell(cell, _moves(cell))


def _moves(node: Term) -> list[Move]:
    if node.op in NEIGHBOURS:
        return [Move(node.op)]
    if node.value == math.inf:
        return []
    if node.op in _LEAST or (node.op == "where" and not node.args[0].follows_path):
        if len(moves := list(dict.fromkeys(_moves(node.args[-2]) + _moves(node.args[-1])))) <= 64:
            return moves
    elif node.op in ("add", "sub", *_MOST) and node.args[0].follows_path != node.args[1].follows_path:
        path, cost = node.args if node.args[0].follows_path else node.args[::-1]
        if node.op in _MOST:
            return [move._replace(floors=(*move.floors, cost)) for move in _moves(path)]
        if node.op == "add" or path is node.args[0]:
            cost = cost if node.op == "add" else term("neg", cost)
            return [move._replace(added=(*move.added, cost)) for move in _moves(path)]
    raise Obstacle("it is not the least of some neighbours, each plus costs that depend on x and y alone")


def gap_exponent(cost: Term) -> float | None:
    """p, if this cost is |x - y| ^ p, or the sum of that over the channels."""
    if cost.op == "sum":
        return gap_exponent(cost.args[0])
    if cost.op == "abs" and cost.args[0] in DIFFERENCES:
        return 1
    if cost.op == "mul" and cost.args[0] is cost.args[1]:
        return 2 if cost.args[0] in DIFFERENCES or gap_exponent(cost.args[0]) == 1 else None
    if cost.op == "pow" and gap_exponent(cost.args[0]) == 1:
        return cost.args[1].value
    return None
