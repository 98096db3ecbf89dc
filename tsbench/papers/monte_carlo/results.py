"""The search paper's results, cut the ways that its figures and claims read them."""

from functools import cached_property

import pandas as pd

from tsbench.papers.monte_carlo.plan import SearchPaper, factors
from tsbench.search_evaluation.settings import Setting, is_syn
from tsbench.tasks.task import Results

#: Woodbridge et al. (2012). Table I: μ and σ² by n. Table II: segments. Table III: precision and recall.
TABLE_1 = {
    128: (11.2916, 0.4990),
    256: (15.9844, 0.4995),
    512: (22.6164, 0.4998),
    1024: (31.9922, 0.4999),
    2048: (45.2493, 0.4999),
}
TABLE_2 = {"ecg": "70M", "gait": "15M", "syn": "10M", "shape": "1M"}
TABLE_3 = {"lsh": (1.0, 0.909089), "lsh-sampled": (1.0, 0.912844), "mc": (1.0, 0.999978)}
#: The columns that make up a reading of the paper: a choice for each thing that it leaves open.
READING = ["rule", "factor", "hashes"]


class SearchResults:
    def __init__(self, settings: SearchPaper, results: Results) -> None:
        self.settings, self.results = settings, results
        summary = results.table("summary")
        self.summary = summary if len(summary) else pd.DataFrame(columns=["data", "method", "m", "sigma"])
        self.shapes = self.summary[self.summary.data.map(lambda name: name.partition(":")[0]) == "shape"]
        radii = results.table("counted").reindex(columns=["data", "radius"]).groupby("data").radius.nunique()
        names = self.summary.data.drop(self.shapes.index).unique()
        #: The datasets of Figs. 3 to 9 whose tasks all finished.
        self.recordings = [name for name in names if radii.get(name) == len(factors(name))]
        #: Those that are not generated, whose results do not hang on our choice of noise.
        self.real = [name for name in self.recordings if not is_syn(name)]
        self.complete = len(self.recordings) == len(settings.data)
        #: The fixed values, in words.
        self.m, self.sigma = f"m = {settings.fixed_m}", f"σr = {settings.fixed_sigma:g}"
        self.fixed = f"{self.m} and {self.sigma}"

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        """The counted tables gain `factor`, which says whether their distances are divided by √2."""
        tables = {name: self.results.table(name) for name in ("summary", "queries", "examples")}
        for name in ("counted", "counted_queries"):
            rows = self.results.table(name)
            tables[name] = rows.assign(factor=rows.radius > rows.groupby("data").radius.transform("min"))
        return {name: rows[rows.data.isin(self.recordings)] for name, rows in tables.items()}

    def rows(
        self, method: str, *, m: int | None = None, sigma: float | None = None, table: str = "summary"
    ) -> pd.DataFrame:
        """A method's rows on the recordings, at the fixed m and σr unless others are given.

        The tables "counted" and "counted_queries" have every reading, and the others the default one.
        """
        setting = Setting.of(method, m or self.settings.fixed_m, sigma or self.settings.fixed_sigma)
        rows = self._tables[table]
        rows = rows[rows.method == method]
        for column, value in (("m", setting.m), ("sigma", setting.sigma)):
            rows = rows if value is None else rows[rows[column] == value]
        return rows

    def swept(self, method: str, by: str, table: str = "summary") -> pd.DataFrame:
        """A method's rows along the sweep of "m" or of "sigma". One that ignores it has the same at each."""
        values = sorted(set(getattr(self.settings, by)))
        return pd.concat([self.rows(method, table=table, **{by: v}).assign(**{by: v}) for v in values])

    def by_reading(self, method: str, *, m: int | None = None, sigma: float | None = None) -> pd.DataFrame:
        """A method's counted row for each reading and dataset, repeated where it ignores a choice."""
        keys = [*READING, "data"]
        every, rows = self.rows("mc", table="counted"), self.rows(method, m=m, sigma=sigma, table="counted")
        unused = [key for key in keys if rows[key].isna().all()]
        joined = every[keys].merge(rows.drop(columns=unused), on=[key for key in keys if key not in unused])
        return joined.set_index(keys).sort_index(level=READING, sort_remaining=False)
