"""The manual's examples run, its figures are those of the code, and its links and options exist."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsbench
from tsbench.cli.main import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
#: Ends an example that needs the archives.
DOWNLOADS = "# downloads"
SCHEDULER = "tcp://head:8786"
#: Where ecg-sample starts in record 208.
SAMPLE_START = 422_820


def text(page):
    return PAGES[page].read_text("utf-8")


def prose(page):
    return " ".join(text(page).split())


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


def commands(page):
    """The page's tsbench commands. `make test` is this suite, and tasks/test_cluster.py starts Dask."""
    script = "".join(blocks(page, "sh"))
    assert all(re.match("tsbench |make demo|make test|dask ", line) for line in script.splitlines())
    if "make demo" in script:
        recipe = re.search(r"^demo:.*?\n\n", (ROOT / "Makefile").read_text(), re.DOTALL | re.MULTILINE)
        script += recipe[0].replace("\t$(BIN)/", "")
    return re.findall(r"^tsbench .*", script, re.MULTILINE)


def command(page, part):
    return next(line for line in commands(page) if part in line)


@pytest.fixture
def run(cli):
    """Run an example in a folder with the files that the pages speak of, and return what it prints."""
    Path("holter").mkdir()
    lead = tsbench.load_signals("ecg-sample").read("208")[0].values
    pd.DataFrame({"II": lead[:20_000]}).to_csv("holter/night.csv", index=False)
    exec(blocks("tutorial", "python")[1], {})
    Path("mine.toml").write_text(blocks("reproduce", "toml")[0])
    for folder in ("results/leaderboard-unseen", "data/published"):
        shutil.copytree(ROOT / folder, folder)

    def run(line):
        with ExitStack() as stack:
            if SCHEDULER in line:
                cluster = pytest.importorskip("distributed").LocalCluster(
                    n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
                )
                line = line.replace(SCHEDULER, stack.enter_context(cluster).scheduler_address)
            result = cli(*shlex.split(line, comments=True)[1:])
        assert result.exit_code == 0, (line, result.stderr)
        return result.stdout

    return run


# The tutorial's examples have cli/test_tutorial.py, and the architecture's has a test below.
@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"tutorial", "architecture"}))
def test_examples(run, page, request):
    if page == "cache":  # its examples empty the cache, which other tests share
        request.getfixturevalue("cache")
    for line in commands(page):
        if DOWNLOADS not in line:
            run(line)
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize("line", [line for page in PAGES for line in commands(page) if DOWNLOADS in line])
def test_examples_on_the_archives(run, archives, line):
    assert len(run(line).splitlines()) > 1


def test_the_walk_through(run):
    shapes = run(command("find", "discover") + " --unusual 0 --no-plot")
    assert set(re.findall(r"@\d+", command("find", "--table hourly"))) <= set(re.findall(r"@\d+", shapes))
    assert run(command("find", "--table hourly") + " --no-plot").split() == blocks("find", "text")[0].split()


def test_the_walk_through_against_the_annotations(run, archives):
    run(command("find", "--table hourly") + " --no-plot")
    events = pd.read_csv("beats/hits.csv").query("example == 'V'")["event"].to_numpy() + SAMPLE_START
    places, symbols = tsbench.load_signals("ecg").read("208")[0].beats
    inside = symbols[(places >= SAMPLE_START) & (places < SAMPLE_START + 108_000)]
    assert "marked {} V, {} F and {} N".format(*((inside == s).sum() for s in "VFN")) in prose("find")
    assert f"All {len(events)} V events" in prose("find")
    assert (np.abs(events[:, None] - places[symbols == "V"]).min(axis=1) <= 54).all()


def test_the_table_of_radii(run, archives):
    assert len(run(command("find", "--radius 5")).splitlines()) == 1 + 963
    places, symbols = tsbench.load_signals("ecg").read("208")[0].beats
    ventricular = places[symbols == "V"]
    assert [(symbols == symbol).sum() for symbol in "VNF"] == [992, 1586, 373]
    for radius in range(2, 7):
        everywhere = tsbench.find("ecg", "208:MLII@1221.6s", length="0.6s", radius=radius)
        own = everywhere[everywhere["record"] == "208"]
        assert set(own["label"]) <= {"V", "F"}
        beats = np.unique(np.searchsorted(ventricular, own["start"][own["label"] == "V"]))
        precisions = [(table["label"] == "V").mean() for table in (own, everywhere)]
        row = f"| {radius} | {len(own)} | {precisions[0]:.3f} | {len(beats) / 991:.3f} | {len(everywhere)} |"
        assert f"{row} {precisions[1]:.3f} |" in text("benchmarks")


def test_a_new_distance_is_one_file_and_a_registry_line(tmp_path):
    package = tmp_path / "tsbench"
    shutil.copytree(ROOT / "tsbench", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "distances/surcharged.py").write_text(blocks("architecture", "python")[0])
    with (package / "distances/registry.py").open("a") as registry:
        registry.write("from tsbench.distances.surcharged import SDTW\nDISTANCES['sdtw'] = SDTW\n")
    script = "import tsbench; print(tsbench.nearest([[0, 4]], [[9, 9], [1]], 'sdtw')[1][0] ** 2)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    np.testing.assert_allclose(float(done.stdout), 1 + 9 * 1.5)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor


def test_every_option_that_is_named_exists():
    found = [main.get_command(None, name) for name in COMMANDS]
    found += main.get_command(None, "data").commands.values()
    options = {name for each in found for p in each.params for name in p.opts + p.secondary_opts}
    dask = {"--host", "--nthreads", "--memory-limit"}
    named = {name for page in PAGES for name in re.findall(r"(?<![\w-])--[a-z][a-z-]*", text(page))}
    assert named - options - dask == {"--help"}
