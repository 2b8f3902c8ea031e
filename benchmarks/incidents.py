"""Regenerate the tables of docs/accuracy.md that are about `fusion`. Name some to run only those.

Each run has one core, and is kept in benchmarks/.runs until that folder is removed.
"""

import json
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Queue
from pathlib import Path

import numpy as np
from accuracy import DATASETS, PARTIAL, percent, take_core
from common import ROOT, RUNS, data_folder, publish, table

import oddcam
from oddcam.detectors.fusion import Fusion
from oddcam.detectors.fusion.cues import CUES
from oddcam.evaluation.datasets import open_dataset
from oddcam.evaluation.metrics import ANOMALY, IGNORE, NORMAL, frame_roc

sys.path.append(str(ROOT / "tests"))
from composites import write_cases
from field_cases import judge, read_cases
from unlabelled import clips_raised

COMPOSITES = RUNS / "composites"


def cases():
    return read_cases(data_folder() / "field") | read_cases(COMPOSITES)


def recording(rows):
    """Makes `fusion` note each cue's score at each frame, and the cues that alarm."""
    score = Fusion._score

    def noting(self, frame, adapt):
        found = score(self, frame, adapt)
        rows.append((frame.source, frame.index, frame.time, self.cue_scores))
        return found

    Fusion._score = noting


def on_dataset(name):
    dataset, rows = open_dataset(data_folder() / name), []
    model = oddcam.learn(dataset.train)
    recording(rows)
    result = oddcam.evaluate(data_folder() / name, model)

    def label(source, index):
        within = [each for each in dataset.clips[source].intervals if each[0] <= index <= each[1]]
        return NORMAL if not within else ANOMALY if within[0].is_anomaly else IGNORE

    labels = np.array([label(source, index) for source, index, *_ in rows])
    scores = np.array([[each[cue] for cue in CUES] for *_, each in rows])
    without = {c: frame_roc(np.delete(scores, n, 1).max(1), labels).auc for n, c in enumerate(CUES)}
    without[""] = frame_roc(scores.max(1), labels).auc
    return result.figures() | {"without": without}


def on_case(name, has_model):
    case, rows = cases()[name], []
    model = oddcam.learn(case["learn"], end=case.get("learn_until")) if has_model else None
    recording(rows)
    verdict = judge(oddcam.scan(case["scan"], model), case)

    def cues_in(event):
        during = [each for _, _, at, each in rows if event.start <= at <= event.end]
        own = [name for name, cue in CUES.items() if cue.kind in event.kinds]
        return [cue for cue in own if any(each[cue] >= 1 for each in during)]

    return {
        "found": [(event.reason, cues_in(event)) for _, event in verdict.found],
        "missed": len(verdict.missed),
        "others": [(e.start, e.end, e.score, e.reason) for e in verdict.others],
        "allowed": verdict.allowed,
        "passed": verdict.passed,
    }


def plain_scan(name):
    return clips_raised(data_folder(), name)


def third_of_ped1(number):
    """The events of a third of the training clips, learned from the rest."""
    clips = sorted((data_folder() / "ped1/train").iterdir())
    rest = clips[number * len(clips) // 3 : (number + 1) * len(clips) // 3]
    events = oddcam.scan(rest, oddcam.learn([each for each in clips if each not in rest])).events
    return [(Path(event.source).stem, event.score) for event in events]


def path_of(function, *arguments):
    return RUNS / f"fusion {function.__name__} {' '.join(map(str, arguments))}.json"


def measure(function, *arguments):
    warnings.simplefilter("ignore", oddcam.OddcamWarning)
    score = Fusion._score
    path_of(function, *arguments).write_text(json.dumps(function(*arguments)))
    Fusion._score = score
    print(function.__name__, *arguments, flush=True)


def stored(*run):
    return json.loads(path_of(*run).read_text())


def field_runs():
    field = read_cases(data_folder() / "field")
    plain = [name for name, case in field.items() if case.get("also_without_model")]
    return [(on_case, n, m) for n in field for m in (True, False) if m or n in plain]


def composite_runs():
    return [(on_case, name, True) for name in read_cases(COMPOSITES)]


def case_table(runs):
    rows = []
    for run in runs:
        (_, name, has_model), result = run, stored(*run)
        said = [f"“{reason}”" for reason, _ in result["found"]] + ["**missed**"] * result["missed"]
        others = f"{len(result['others'])} / {result['allowed']}"
        name += "" if has_model else ", no model"
        rows.append([name, "; ".join(said), others, "yes" if result["passed"] else "**no**"])
    return table(("Case", "Incident", "Other events / allowed", "Met"), rows)


def dataset_table(runs):
    shares = "frame_auc", "frame_eer", "pixel_auc", "intervals_caught", "normal_frames_alarmed"
    rows = [
        [
            run[1] + " (part)" * (run[1] in PARTIAL),
            *(percent(found[each]) for each in shares),
            f"{found['false_events_per_hour']:.0f}",
        ]
        for run in runs
        for found in [stored(*run)]
    ]
    header = "Data", "Frame AUC", "Frame EER", "Pixel AUC", "Caught", "Normal in events"
    return table((*header, "False events/h"), rows)


def plain_table(runs):
    rows = []
    for run in runs:
        totals = [len(os.listdir(data_folder() / run[1] / each)) for each in ("test", "train")]
        rows.append([run[1], *(f"{n} of {of}" for n, of in zip(stored(*run), totals, strict=True))])
    return table(("Data", "Test clips raised", "Training clips raised"), rows)


def thirds_table(runs):
    rows = [
        [run[1] + 1, len(events), ", ".join(f"{clip} ({score:.2f})" for clip, score in events)]
        for run in runs
        for events in [stored(*run)]
    ]
    return table(("Third", "Events", "In (score)"), rows)


def ablation_table(runs):
    aucs = [stored(*run)["without"] for run in runs if run[0] is on_dataset]
    incidents = [(r[1], cues) for r in runs if r[0] is on_case for _, cues in stored(*r)["found"]]
    rows = [
        [
            f"`{cue}`" if cue else "Nothing",
            *(percent(each[cue]) for each in aucs),
            ", ".join(dict.fromkeys(name for name, cues in incidents if cues == [cue])),
        ]
        for cue in ("", *CUES)
    ]
    return table(("Left out", *DATASETS, "Incidents that only it raised"), rows)


def main():
    RUNS.mkdir(exist_ok=True)
    if not (COMPOSITES / "cases.json").exists():
        write_cases(data_folder(), COMPOSITES)
    datasets = [(on_dataset, name) for name in DATASETS]
    tables = {
        "field": (case_table, field_runs()),
        "datasets": (dataset_table, datasets),
        "plain": (plain_table, [(plain_scan, name) for name in ("ped2", "ped1")]),
        "thirds": (thirds_table, [(third_of_ped1, number) for number in range(3)]),
        "composites": (case_table, composite_runs()),
        "ablation": (ablation_table, datasets + field_runs() + composite_runs()),
    }
    tables = {name: each for name, each in tables.items() if name in (sys.argv[1:] or tables)}
    wanted = dict.fromkeys(run for _, runs in tables.values() for run in runs)
    cores = Queue()
    for core in os.sched_getaffinity(0):
        cores.put(core)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), None, take_core, (cores,)) as pool:
        for job in [pool.submit(measure, *run) for run in wanted if not path_of(*run).exists()]:
            job.result()
    for name, (make, runs) in tables.items():
        publish("accuracy.md", name, make(runs))


if __name__ == "__main__":
    main()
