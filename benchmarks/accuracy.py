"""Regenerate the tables of docs/accuracy.md that are about the papers' detectors.

Each run has one core. `--keep` reuses the runs that benchmarks/.runs already holds.
"""

import argparse
import json
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Queue

import numpy as np
from common import RUNS, data_folder, publish, table

import oddcam
from oddcam.evaluation.datasets import open_dataset
from oddcam.evaluation.metrics import Roc
from oddcam.evaluation.plots import plot_rocs

DATASETS = ("ped2", "ped1", "umn-lawn", "umn-indoor", "avenue-part")
PARTIAL = {"ped1", "avenue-part"}
SYSTEMS = {
    "ead-rbm": ("ead-rbm", {}, False),
    "ead-rbm --adapt": ("ead-rbm", {}, True),
    "ead-dbm": ("ead-dbm", {}, False),
    "ead-dbm --adapt": ("ead-dbm", {}, True),
    "covariance, offline": ("covariance", {"training": "offline"}, False),
    "covariance": ("covariance", {}, False),
    "covariance --adapt": ("covariance", {}, True),
    "pca": ("pca", {}, False),
    "ocsvm": ("ocsvm", {}, False),
    "gmm": ("gmm", {}, False),
}
# Table II of Vu, Nguyen and Phung: frame, pixel and dual-pixel AUC.
PAPER = {
    "pca": ((60.28, 25.39, 8.76), (73.98, 55.83, 44.24), (74.64, 52.9, 43.74)),
    "ocsvm": ((59.06, 21.78, 11.72), (61.01, 26.27, 19.23), (71.66, 33.16, 33.15)),
    "gmm": ((60.33, 36.64, 13.6), (75.2, 51.93, 40.33), (67.27, 43.06, 41.64)),
    "ead-rbm": ((64.83, 41.87, 16.06), (76.7, 59.95, 46.13), (74.88, 43.72, 41.57)),
    "ead-dbm": ((64.6, 28.16, 20.21), (76.52, 45.56, 44.17), (77.53, 42.94, 42.26)),
    "ead-rbm --adapt": ((70.25, 48.87, 22.07), (86.43, 72.05, 66.14), (78.76, 56.08, 53.4)),
    "ead-dbm --adapt": ((68.35, 43.17, 20.02), (83.87, 68.52, 62.69), (77.21, 52.62, 51.43)),
}
PAPER_DATASETS = ("ped1", "ped2", "avenue-part")
LEVELS = ("frame_auc", "pixel_auc", "dual_pixel_auc")


def path_of(dataset, detector, settings, adapt):
    words = [dataset, detector, *(f"{k}={v}" for k, v in settings.items()), *["adapt"] * adapt]
    return RUNS / f"{' '.join(words)}.json"


def measure(dataset, detector, settings, modes):
    """Learn once, then evaluate frozen, adapting, or both."""
    warnings.simplefilter("ignore", oddcam.OddcamWarning)
    folder, began = data_folder() / dataset, time.perf_counter()
    model = oddcam.learn(open_dataset(folder).train, detector=detector, settings=settings)
    learning = time.perf_counter() - began
    for adapt in modes:
        began = time.perf_counter()
        result = oddcam.evaluate(folder, model, adapt=adapt)
        figures = result.figures() | {
            "learning": learning,
            "rate": result.frames / (time.perf_counter() - began),
            "curves": {level: np.array(curve).tolist() for level, curve in result.curves.items()},
        }
        path_of(dataset, detector, settings, adapt).write_text(json.dumps(figures))


def percent(share):
    return "" if share is None else f"{100 * share:.1f}"


def frame_aucs(run):
    def cell(dataset, name):
        paper = dict(zip(PAPER_DATASETS, PAPER.get(name, ()), strict=False)).get(dataset)
        theirs = f" ({paper[0]:.1f})" if paper else ""
        return percent(run(dataset, *SYSTEMS[name])["frame_auc"]) + theirs

    rows = [[f"`{name}`", *(cell(dataset, name) for dataset in DATASETS)] for name in SYSTEMS]
    return table(("", *(each + " (part)" * (each in PARTIAL) for each in DATASETS)), rows)


def localisation(run):
    def cells(name):
        found, paper = run("ped2", *SYSTEMS[name]), PAPER[name][PAPER_DATASETS.index("ped2")]
        return (f"{percent(found[LEVELS[n]])} ({paper[n]:.1f})" for n in (1, 2))

    rows = [[f"`{name}`", *cells(name)] for name in SYSTEMS if name in PAPER]
    return table(("On Ped2", "Pixel AUC", "Dual-pixel AUC"), rows)


TABLES = (frame_aucs, localisation)


def take_core(cores):
    os.sched_setaffinity(0, {cores.get()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("--only", help="run just these detectors, and publish nothing", nargs="+")
    options = parser.parse_args()
    RUNS.mkdir(exist_ok=True)
    wanted = {}

    def plan(dataset, detector, settings, adapt):
        is_kept = options.keep and path_of(dataset, detector, settings, adapt).exists()
        if not is_kept and detector in (options.only or [detector]):
            wanted.setdefault((dataset, detector, tuple(settings.items())), set()).add(adapt)
        return Anything()

    for each in TABLES:
        each(plan)
    cores = Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), None, take_core, (cores,)) as pool:
        jobs = [pool.submit(measure, d, n, dict(s), sorted(m)) for (d, n, s), m in wanted.items()]
        for job, name in zip(jobs, wanted, strict=True):
            job.result()
            print(*name, flush=True)
    if options.only:
        return

    def stored(*system):
        return json.loads(path_of(*system).read_text())

    for each in TABLES:
        publish("accuracy.md", each.__name__, each(stored))
    for dataset in DATASETS:
        runs = {name: stored(dataset, *system)["curves"] for name, system in SYSTEMS.items()}
        curves = {n: {k: Roc(*np.array(c)) for k, c in run.items()} for n, run in runs.items()}
        plot_rocs(curves, RUNS / f"roc-{dataset}.png")


class Anything(dict):
    """Stands in for a run's figures while the tables are asked which runs they need."""

    def __missing__(self, key):
        return 0


if __name__ == "__main__":
    main()
