"""The tables of the CRD paper's chapter."""

from itertools import product

import numpy as np
import pandas as pd

from tsbench.datasets.archive.catalogue import paper_names, published
from tsbench.papers.chapter import ReportTable
from tsbench.papers.compression_rate.versions import (
    BASELINES,
    DESCRIBED,
    IN_TABLE_5,
    LEAKED,
    NAMES,
    PRINTED,
    PROPOSED,
    SHORT,
    VERSIONS,
    Versions,
)

COUNTS = (
    "Counts are wins/draws/losses over the datasets. The paper gives no p: each is from our two-sided "
    "Wilcoxon signed-rank test on the error rates, and is not adjusted for trying several numbers of bits."
)


def means_table(found: Versions) -> ReportTable:
    kinds = product(("mean", "median"), VERSIONS)
    table = pd.DataFrame({f"{kind}, {version}": found.rates[version].agg(kind) for kind, version in kinds})
    table.loc[list(BASELINES), table.columns.str.endswith(LEAKED)] = np.nan
    rows = table.map("{:.4f}".format, na_action="ignore").rename(NAMES).reset_index(names="method")
    caption = (
        f"Over {len(found.n_test)} datasets. The paper gives no error rates for α = 5, and the label "
        "plays no part in the baselines. Revised datasets count too, so their new data moves the means."
    )
    return ReportTable("mean-errors", "Mean and median error rates", caption, rows)


def records_table(found: Versions) -> ReportTable:
    rows = pd.DataFrame(
        {"table": numeral, "method": NAMES[method], "against": NAMES[baseline]}
        | {version: str(found.tally(version, method, baseline)) for version in VERSIONS}
        for numeral, method in zip(("I", "II", "III", "IV"), PROPOSED, strict=True)
        for baseline in ("cid", "ed", "dtw", "dtw_r")
    )
    caption = (
        f"The printed counts are over {len(paper_names())} datasets. The others are over "
        f"{len(found.n_test)}, against baselines recomputed on the same files. {COUNTS} The paper "
        "prints no error rates for α = 5 to take a p from."
    )
    return ReportTable("tables-1-to-4", "Tables I to IV: wins, draws and losses", caption, rows)


def bits_table(found: Versions) -> ReportTable:
    rows = pd.DataFrame(
        {"method": NAMES[method], "bits": bits}
        | {f"{kind} error": f"{found.rates[bits][method].agg(kind):.4f}" for kind in ("mean", "median")}
        | {f"against {NAMES[other]}": str(found.tally(bits, method, other)) for other in BASELINES}
        for method, bits in product(PROPOSED, found.bits)
        if found.rates[bits][method].notna().all()
    )
    return ReportTable("by-bits", "Tables I to IV for each number of bits", COUNTS, rows)


def table_5(found: Versions) -> list[ReportTable]:
    """In three parts, to the five digits that the paper prints."""

    def part(name: str, title: str, caption: str, methods: list[str], *shown: str) -> ReportTable:
        columns = {"files": found.edition.where(~found.revised, found.edition + ", revised")}
        for method, version in product(methods, shown):
            word = "recomputed" if method in BASELINES and version != PRINTED else version
            columns[f"{SHORT[method]} {word}"] = found.rates[version][method].map("{:.5g}".format)
        rows = pd.DataFrame(columns).reset_index(names="dataset")
        return ReportTable(f"table-5-{name}", f"Table V: {title}", f"Test error rates{caption}", rows)

    marked = ". A dataset marked “revised” is not the data that the paper used."
    unprinted = ", which the paper does not print."
    windows = ". DTW(r) has the paper's window, rounded up to whole samples"
    return [
        part("alpha-2", "CRD and ECRD at α = 2", marked, IN_TABLE_5, *VERSIONS),
        part("alpha-5", "CRD and ECRD at α = 5", unprinted, ["crd5", "ecrd5"], LEAKED, DESCRIBED),
        part("baselines", "the baselines", windows + marked, list(BASELINES), PRINTED, DESCRIBED),
    ]


def differences_table(found: Versions) -> ReportTable:
    excess = found.excess(LEAKED, [*BASELINES, *IN_TABLE_5]).stack()
    archive = published("ucr-2018-errors")[["ed", "dtw"]].reindex(found.n_test.index, columns=list(NAMES))
    counts = {
        "printed": found.errors(PRINTED),
        "recomputed": found.errors(LEAKED),
        "the archive's summary": archive.mul(found.n_test.where(found.edition == "2018"), axis=0).round(),
    }
    cells = [
        (dataset, NAMES[method], *(table.at[dataset, method] for table in counts.values()))
        for dataset, method in excess.index[excess != 0]
    ]
    rows = pd.DataFrame(cells, columns=["dataset", "method", *counts])
    caption = (
        "Misclassified test series, wherever the paper's own files do not give its figure (with the label, "
        "for CRD and ECRD). The archive's summary table is an independent count."
    ) + " There are none." * rows.empty
    return ReportTable("differences", "Table V: every difference that is left", caption, rows, bool(cells))
