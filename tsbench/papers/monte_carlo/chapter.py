"""The search paper's chapter of the report: its words, and the order of its exhibits."""

from tsbench.papers.chapter import Chapter, Exhibits, definitions, in_words
from tsbench.papers.monte_carlo import tables
from tsbench.papers.monte_carlo.claims import claims
from tsbench.papers.monte_carlo.figures import measured_pictures
from tsbench.papers.monte_carlo.illustrations import illustrations
from tsbench.papers.monte_carlo.plan import SearchPaper
from tsbench.papers.monte_carlo.results import SearchResults
from tsbench.tasks.task import Results

_CITATION = (
    "Woodbridge, Mortazavi, Sarrafzadeh and Bui, A Monte Carlo Approach to Biomedical Time Series Search, "
    "IEEE BIBM 2012, pp. 71-76. doi:10.1109/BIBM.2012.6392646"
)
_METHOD = (
    "The paper widens a search by locality-sensitive hashing (LSH). It looks up m noisy copies of the query, "
    "and keeps each candidate with a probability that depends on its distance. We rebuilt the equations from "
    "its prose and Table I, and added exact search as a ground truth. Our copy lacks its figures too, so the "
    "claims come from its words about them. Where we differ from the paper, our reading may be the cause."
)
_GENERATED = (
    "The paper gives neither SYN's noise nor SHAPE's classes. Ours are chosen to have the properties that it "
    "states, so results on those two show that its figures are possible, and do not confirm them."
)
_DEFINITIONS = {
    "window, d": "A stretch of n samples, scaled to mean 0 and deviation 1, and its Euclidean distance from "
    "the query. The queries are windows drawn at random.",
    "R": "The radius of a plain search.",
    "LSH, k": "A table files each window under k rounded random projections. There are enough tables to find "
    "a window at R with probability 0.9, whatever k is. A larger k finds fewer of those beyond R. The paper "
    "uses Andoni's implementation, which can choose k by itself, and names no value.",
    "copy, m, σr": "A copy is the query plus Gaussian noise of deviation σr at each sample. There are m of "
    "them.",
    "μ, σ": "The mean and deviation of a copy's distance from its query.",
    "band rule": "One reading of Section III-C: keep a candidate with the probability of Eq. 9, "
    "Φ((d+R−μ)/σ) − Φ((d−R−μ)/σ). That keeps nearly everything from μ − R to μ + R.",
    "bell rule": "The other: keep it with the probability exp(−(d−μ)²/2σ²), the copies' own Gaussian at a "
    "peak of 1. That keeps a thin shell around μ.",
    "√2": "Eq. 1 has a normalising factor, which may divide the distances of the experiments by √2. R = 3 is "
    "then a Euclidean distance of 4.24. The copies are the same, and the report gives undivided distances.",
    "lsh": "The windows that share a bucket with the query, and lie within R.",
    "lsh-sampled": "Those that share a bucket with the query, and that the sampling rule keeps.",
    "mc": "The paper's method: those that share a bucket with any copy, and that the sampling rule keeps.",
    "mc-strict": "Its method before Section III-C: those that share a bucket with a copy, and lie within R "
    "of it.",
    "exact": "Every window within R.",
    "exact-sampled": "Every window that the sampling rule keeps. mc tends to this as m grows.",
    "match": "A run of kept windows whose starts are at most 2 samples apart. A missed window can split one "
    "match in two, so mc can have slightly more than exact-sampled.",
    "ecg, gait": "PhysioNet's MIT-BIH Arrhythmia Database (Moody and Mark, 2001) and Gait in "
    "Neurodegenerative Disease Database (Hausdorff et al., 2000).",
    "syn, shape": "The paper's SYN, a noisy sum of sines, and SHAPE, noisy members of ten classes, as we "
    "designed them.",
}


def chapter(settings: SearchPaper, results: Results) -> Chapter:
    found = SearchResults(settings, results)
    exhibits: Exhibits = [definitions(_DEFINITIONS)]
    if found.recordings:
        exhibits += tables.reading_tables(found)
    exhibits += [tables.table_1(), *illustrations(settings.seed)]
    if len(found.summary):
        exhibits.append(tables.table_2(found))
    if found.recordings:
        exhibits += [*measured_pictures(found), *tables.further_tables(found)]
    if len(found.shapes):
        exhibits.append(tables.table_3(found))
    exhibits += tables.full_tables(found)
    terms = (
        "Our copy of the paper has no legible equations, so we rebuilt them. That leaves three things open, "
        "and a reading is a choice for each: the number of hashes k "
        f"({in_words(sorted(settings.hashes), 'or')}), the sampling rule (“band”, which keeps what lies "
        "within R of the copies' distance, or “bell”, their Gaussian), and whether Eq. 1 divides distances "
        f"by √2. Measured ranges are over k, without √2, and at {found.fixed} unless others are named."
    )
    summary = [_METHOD, *_finding(found), _GENERATED]
    title = "Monte Carlo subsequence search"
    return Chapter("search", title, _CITATION, summary, claims(found), exhibits, terms)


def _finding(found: SearchResults) -> list[str]:
    """Where the gain comes from, in the results' own numbers."""

    def count(method: str, name: str) -> str:
        row = found.rows(method).set_index("data").loc[name]
        return f"{row.mean_matches:,.1f} ({row.median_matches:,g})"

    counts = " ".join(
        f"On {name}, it has {count('lsh', name)} with plain LSH, {count('lsh-sampled', name)} with the "
        f"sampling rule alone, {count('mc', name)} with the copies too, and {count('exact-sampled', name)} "
        "if no candidate is missed."
        for name in found.real
    )
    words = (
        f"Take {tables.DEFAULT_READING}, {found.fixed}, and a query's mean (median) number of matches. "
        f"{counts} The band keeps nearly every candidate within R + μ, so most of the gain is a larger "
        "radius. The copies recover what LSH misses at that distance."
    )
    return [words] if found.real else []
