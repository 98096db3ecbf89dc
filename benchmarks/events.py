"""How well named examples find the ventricular beats of MIT-BIH: `python benchmarks/events.py`.

Windows of 0.6 s are centred on annotated beats. `find` scores the events itself, within 150 ms and over the
whole record.
"""

import numpy as np
from harness import markdown

import tsbench
from tsbench.distances.kernels.normalise import normalise
from tsbench.finding.typical import representatives

LENGTH, EXAMPLES, SEEN, SEEDS = 216, 5, 100, range(5)
#: The lead, and the least and most V beats of a record.
RECORDS = {
    "100 or more": (0, 100, np.inf),
    "The same, second lead": (1, 100, np.inf),
    "20 to 99": (0, 20, 99),
}


def at_random(values, starts, rng):
    return rng.choice(starts, EXAMPLES, replace=False)


def by_shape(values, starts, rng):
    """As one would choose by eye: those that cover the shapes among some beats."""
    seen = rng.permutation(starts)[:SEEN]
    shapes = normalise(values[seen[:, None] + np.arange(LENGTH)])
    return seen[representatives(1 - shapes @ shapes.T / LENGTH, EXAMPLES)]


RULES = {
    "V at random": (at_random, ["V"]),
    "V and others at random": (at_random, ["V", "other"]),
    "V by shape": (by_shape, ["V"]),
    "V and others by shape": (by_shape, ["V", "other"]),
}


def f1(signals, lead, rule, seed, correlation):
    draw, names = RULES[rule]
    beats, symbols = lead.beats
    starts, rng = beats - LENGTH // 2, np.random.default_rng(seed)
    fits = (starts >= 0) & (starts + LENGTH <= len(lead.values))
    pools = {"V": starts[fits & (symbols == "V")], "other": starts[fits & (symbols != "V")]}
    examples = {
        name: [f"{lead.record}:{lead.name}@{start}" for start in draw(lead.values, pools[name], rng)]
        for name in names
    }
    counts = tsbench.find(
        signals, examples, length=LENGTH, records=lead.record, correlation=correlation, table="counts"
    ).iloc[0]
    return 2 * counts["matched"] / (counts["count"] + counts["annotated"])


def mean_f1(signals, leads, rule, correlation):
    means = [np.mean([f1(signals, lead, rule, seed, correlation) for lead in leads]) for seed in SEEDS]
    return f"{np.mean(means):.3f} ({min(means):.3f} to {max(means):.3f})"


def main():
    signals, rows = tsbench.load_signals("ecg"), []
    records = [signals.read(record) for record in signals.records]
    for title, (number, least, most) in RECORDS.items():
        leads = [own[number] for own in records if least <= (own[number].beats[1] == "V").sum() <= most]
        for rule in RULES if not rows else ["V and others at random"]:
            chosen = mean_f1(signals, leads, rule, None)
            fixed = mean_f1(signals, leads, rule, 0.9) if RULES[rule][1][1:] else "The same"
            row = {"V beats": title, "Records": len(leads), "Examples": rule}
            rows.append(row | {"Mean F1 (range over seeds)": chosen, "At correlation 0.9": fixed})
    print(markdown(rows))


if __name__ == "__main__":
    main()
