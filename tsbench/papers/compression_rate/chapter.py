"""The CRD paper's chapter of the report. Every figure in its text comes from the results."""

from functools import partial

import pandas as pd

from tsbench.datasets.archive.catalogue import paper_names
from tsbench.papers.chapter import Chapter, Exhibits, Picture, ReportTable, definitions
from tsbench.papers.compression_rate import figures, tables
from tsbench.papers.compression_rate.claims import claims
from tsbench.papers.compression_rate.illustrations import illustrations
from tsbench.papers.compression_rate.plan import CrdPaper
from tsbench.papers.compression_rate.savings import savings_exhibits
from tsbench.papers.compression_rate.versions import PROPOSED, Versions, versions
from tsbench.tasks.task import Results

_DEFINITIONS = {
    "ED": "Euclidean distance: the root of the summed squared differences.",
    "CID": "ED times the greater of the two series' complexities over the lesser. A complexity is the root "
    "of the summed squared steps from each value to the next.",
    "DTW": "Dynamic time warping: the least ED over all alignments that keep the order of the samples.",
    "DTW(r)": "DTW that shifts no sample by more than r, with the paper's r for each dataset.",
    "bits": "For the entropies, each series is rounded to 2^bits levels between its extremes.",
    "CR": "The compression rate: the entropy of the difference of the two discretised series, over the "
    "lesser of their own entropies plus 0.0001.",
    "CRD, ECRD": "CR^α × ED, and (CR^α + 1) × ED.",
    "1-NN error": "The share of test series whose nearest training series has another class.",
    "LB": "A lower bound on ECRD: the ED between the series once each segment is replaced by its mean.",
    "SLB": "The secondary lower bound, (CR^α + 1) × LB.",
    "early abandoning": "Stopping a sum once it exceeds the best distance so far.",
}


def chapter(settings: CrdPaper, results: Results) -> Chapter:
    scores, savings, sweep = map(results.table, ("scores", "savings", "sweep"))
    found = versions(scores, sweep, settings.sweep_bits if 2 in settings.sweep_alpha else ())
    exhibits: Exhibits = [definitions(_DEFINITIONS)]
    if found:
        exhibits += _measured(found, scores) + _other_settings(found, sweep, settings)
    return Chapter(
        "crd",
        "The compression rate distance",
        "Vo Thanh Vinh and Duong Tuan Anh, “Compression Rate Distance Measure for Time Series”, IEEE, 2015.",
        _summary(found),
        claims(found, savings, results.table("example_distances")),
        exhibits + savings_exhibits(savings) + illustrations(results),
        "“As described” follows the paper's formulas. “With the label” also puts each series' class label "
        "among the values that are discretised, which no real classifier could do. The paper's example "
        "discretises to 3 bits, but its experiments name no number, so each claim is judged with several. "
        f"{tables.COUNTS}",
    )


def _summary(found: Versions | None) -> list[str]:
    if not found:
        return ["None of the paper's datasets has results."]
    revised = ", ".join(found.revised.index[found.revised])
    files = (
        f" The files of {revised} have been revised since the paper, so their figures are marked, and are "
        "left out wherever a figure is checked for equality with a printed one."
    )
    return [
        "The paper multiplies Euclidean distance (ED) by a power of a compression rate, which it takes from "
        "the entropies of the two series and of their difference, after discretising each. It "
        "compares two forms, CRD and ECRD, with ED, the complexity-invariant distance (CID) and dynamic time "
        "warping, both unconstrained (DTW) and with a window (DTW(r)), by 1-NN error on UCR datasets.",
        "Each result is given in three versions. “Printed” is the paper's. “As described” follows its "
        "formulas, with the 3 bits of its example unless a number is given. "
        "“With the label” differs in one step: a row of a UCR file is the class label followed by "
        "the values, and the whole row is discretised for the entropies. A test series' own label then "
        "affects its distances, so that version does not measure how well a distance classifies. We have not "
        "seen the authors' code: this report shows what reproduces their numbers, and says nothing of how "
        "they came about.",
        f"This run covers {len(found.n_test)} of the paper's {len(paper_names())} datasets, with their full "
        f"splits.{files if revised else ''} The data and its class labels are from the UCR archive (Dau et "
        "al., 2018) and its donors.",
    ]


def _measured(found: Versions, scores: pd.DataFrame) -> Exhibits:
    finding, bits = partial(figures.draw_finding, found), partial(figures.draw_bits, found)
    return [
        Picture("finding", "Which version gives the printed figures", (11, 4.4), finding),
        tables.means_table(found),
        tables.records_table(found),
        Picture("bits", "Which verdicts depend on the number of bits", (11, 3.4), bits),
        tables.bits_table(found),
        *tables.table_5(found),
        tables.differences_table(found),
        ReportTable("errors", "Table V: counts", "The errors behind every recomputed rate.", scores, False),
        *(figures.scatters(found, number, method) for number, method in enumerate(PROPOSED, 7)),
    ]


def _other_settings(found: Versions, grid: pd.DataFrame, settings: CrdPaper) -> Exhibits:
    """Means are comparable only over the same datasets, so a grid with a task missing is left out."""
    expected = {(name, bits) for name in found.n_test.index for bits in settings.sweep_bits}
    if grid.empty or not expected <= set(zip(grid["dataset"], grid["bits"], strict=True)):
        return []
    grid = grid[grid["dataset"].isin(found.n_test.index)]
    means = grid.groupby(["distance", "bits", "alpha"], as_index=False)["error_rate"].mean()
    draw = partial(figures.draw_other_settings, found, grid, means)
    return [
        Picture("sweep", "Beyond the paper: other settings", (9, 4), draw),
        ReportTable("sweep-means", "Other settings: means", "The points of the figure above.", means, False),
        ReportTable("sweep", "Other settings: each dataset", "The errors at each setting.", grid, False),
    ]
