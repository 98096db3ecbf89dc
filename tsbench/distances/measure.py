"""What a distance is: a registry record, a choice of parameters, and a scorer of pairs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from keyword import iskeyword
from typing import Any, Literal, Protocol

import numpy as np

from tsbench.distances.parameters import Parameter, is_window, radius
from tsbench.distances.series import Series
from tsbench.storage.keys import code_digest, digest


class Scorer(ABC):
    """A distance bound to some queries and a training set. Pairs come as two arrays of row numbers.

    Only `exact` is required. The rest lets a search skip work, and never changes its answer.
    """

    #: Whether it can skip no work, so that a search costs as much as the whole matrix.
    exhaustive = False

    def __init__(self, queries: Series, train: Series) -> None:
        self.queries, self.train = queries, train
        self.shape = (len(queries), len(train))

    @abstractmethod
    def exact(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray | None = None) -> np.ndarray:
        """The float64 distances. One that is above its cutoff may come back as infinity."""

    @property
    def screens(self) -> bool:
        """Whether `screen` is worth calling before `exact`."""
        return False

    def screen(self, q: np.ndarray, t: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
        """Close lower bounds, for less work than `exact` and under the same rule on cutoffs."""
        return self.exact(q, t, cutoffs)

    def ceiling(self, q: np.ndarray, t: np.ndarray, screened: np.ndarray) -> np.ndarray:
        """Upper bounds on the pairs for which `screen` gave these values, or infinity if there are none."""
        return np.full(len(q), np.inf)

    def bounds(self) -> np.ndarray:
        """A new matrix of cheap lower bounds for all pairs."""
        return np.zeros(self.shape)

    def guide(self, bounds: np.ndarray) -> np.ndarray:
        """A matrix that is small for the pairs worth trying first."""
        return bounds

    def matrix(self) -> np.ndarray:
        """The distances of all pairs."""
        q, t = np.divmod(np.arange(self.shape[0] * self.shape[1]), self.shape[1])
        return self.exact(q, t).reshape(self.shape)


class Formula(Protocol):
    """A distance with its parameters filled in."""

    @property
    def lockstep(self) -> bool:
        """Whether series of unequal length are resampled."""

    def cost(self, length: int) -> float:
        """Roughly the operations for one pair."""

    def bind(self, queries: Series, train: Series) -> Scorer: ...


@dataclass(frozen=True)
class Linear:
    """The formula of a distance whose scorer takes about `steps` operations for each value."""

    bind: Callable[[Series, Series], Scorer]
    lockstep: bool
    steps: float = 1

    def cost(self, length: int) -> float:
        return self.steps * length


class UsersBuild(Protocol):
    def __call__(self, multivariate: str, /, **params: Any) -> Formula: ...

    def key(self, params: dict[str, Any]) -> str:
        """Identifies the user's code, and all that it reads, in the key of a stored result."""

    def trends(self, params: dict[str, Any]) -> dict[str, int]:
        """The `trend` that parameters are shown to have at this setting."""


DEPENDENT_FIRST = ("dependent", "independent")


@dataclass(frozen=True)
class Distance:
    """A record of the registry. `build` takes the parameters by name.

    That of a plug-in holds for one run: its code, or what it reads, may change before the next.
    """

    name: str
    summary: str
    build: Any
    accepts: tuple[Parameter, ...] = field(default=(), compare=False)
    #: Which of several equally good settings tuning takes.
    ties: Literal["first", "median"] = "first"
    #: Whether it is a factor over a `base` distance, which `build` then gets as a formula.
    scales: bool = False
    #: Tells apart users' distances, whose `build` is a `UsersBuild`.
    source: str = ""
    #: Its name before it was given a short one.
    original: str = ""
    #: Whether it takes parameters of any name.
    takes_any: bool = False
    #: How it can compare several channels, the default first. With "dependent", its scorer gets them all.
    modes: tuple[str, ...] = ("independent",)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.accepts)


@dataclass(frozen=True)
class Measure:
    """A distance with checked parameters. Under a factor, `params` holds the base's too."""

    distance: Distance
    params: dict[str, Any] = field(hash=False)
    base: "Measure | None" = None

    @property
    def name(self) -> str:
        return self.distance.name

    @property
    def accepts(self) -> tuple[Parameter, ...]:
        return self.distance.accepts + (self.base.accepts if self.base else ())

    @property
    def modes(self) -> tuple[str, ...]:
        """How it can compare several channels, the default first. A factor follows its base."""
        return tuple(mode for mode in (self.base or self).distance.modes if mode in self.distance.modes)

    @property
    def multivariate(self) -> str:
        """The mode in force. `params` names it only where it is not the default."""
        return self.params.get("multivariate", self.modes[0])

    @property
    def symmetric(self) -> bool:
        """Every built-in distance is, to the last bit. A plug-in need not be."""
        return not (self.distance.source or (self.base and self.base.distance.source))

    def radius(self, length: int) -> int | None:
        """The band in steps, if the distance has one."""
        windows = (self.params[p.name] for p in self.accepts if p.band)
        # A plug-in's default may be -1 or infinity.
        return next((radius(w, length) for w in windows if is_window(w) and w != -1), None)

    @property
    def label(self) -> str:
        """The parameters as text, without those that only restate the usual form of the distance."""
        usual = {p.name: p.default for p in self.accepts if p.implied}
        shown = {k: v for k, v in self.params.items() if (k, v) not in [*usual.items(), ("base", "ed")]}
        return " ".join(f"{name}={self._text(name)}" for name in shown)

    def _text(self, name: str) -> str:
        if isinstance(value := self.params[name], float):
            return f"{value:.10g}"
        text = getattr(value, "__name__", None) or str(value)
        brief = isinstance(value, str) or (len(text) <= 40 and not re.search(r"[<\n]|\.\.\.", text))
        return text if brief else f"{type(value).__name__}#{self.keys[name][:6]}"

    @cached_property
    def keys(self) -> dict[str, str]:
        """For each parameter, text that is equal only for equal values."""
        own = {p.name: p.key for p in self.accepts}
        return {name: own.get(name, repr)(value) for name, value in self.params.items()}

    @property
    def fingerprint(self) -> str:
        """Changes with the parameters and with any code that computes the distance."""
        record, code = self.distance, code_digest("tsbench.distances.registry")
        source = record.build.key(self.params) if record.source else record.original
        return digest(self.name, list(self.keys.items()), code, source, self.base and self.base.fingerprint)

    @cached_property
    def formula(self) -> Formula:
        from tsbench.distances.independent import Independent  # it builds on this module

        return self.joint if self.multivariate == "dependent" else Independent(self.joint)

    @cached_property
    def joint(self) -> Formula:
        """The formula for one channel, or for several that are dependent."""
        return self._built(self.multivariate)

    def _built(self, mode: str) -> Formula:
        own = {name: self.params[name] for name in self.distance.parameters}
        if self.distance.source:
            return self.distance.build(mode, **own)
        own = {name + "_" * iskeyword(name): value for name, value in own.items()}
        if self.base:
            from tsbench.distances.factor import Remembered  # it builds on this module

            own["base"], source = self.base._built(mode), self.base.distance.source
            if source:
                own["base"] = Remembered(own["base"], (source, mode, *self.base.keys.items()))
        return self.distance.build(**own)

    @property
    def lockstep(self) -> bool:
        return self.formula.lockstep

    def cost(self, length: int) -> float:
        return self.formula.cost(length)

    def __reduce__(self) -> tuple[Any, ...]:
        return Measure, (self.distance, self.params, self.base)  # without the formula's compiled code
