"""From recordings to a result: learn what is missing, scan what is missing, and stitch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.errors import InputError
from oddcam.events.rules import RuleTerms
from oddcam.perception import networks
from oddcam.progress import Progress, counting
from oddcam.results import ScanResult
from oddcam.scanning import stitch
from oddcam.scanning.cache import Cache
from oddcam.scanning.cameras import Camera
from oddcam.scanning.job import Job, JobResult
from oddcam.scanning.learning import QUICK, Learning, nothing_read
from oddcam.scanning.new_views import MOST_NEW_VIEWS, Views
from oddcam.scanning.plan import key_of, networks_of
from oddcam.scanning.schedule import Schedule, jobs_of
from oddcam.scanning.views import OTHER_SHAPE
from oddcam.scanning.workers import Workers
from oddcam.video.footage import Segment, whole
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import Recording


@dataclass(slots=True, eq=False)
class Assignment:
    """One camera's part in a scan."""

    camera: Camera
    detector: Detector[Any]  # if it is untrained, the scan replaces it with one that has learned
    rules: Sequence[RuleTerms] = ()
    earlier: Sequence[Recording] = ()  # further footage to learn from
    is_self_learned: bool = False  # whether its detector was learned from this footage
    # What the scan finds.
    has_moved: bool = False  # whether the footage ends in a view that its detector does not know
    history: float = 0.0  # seconds before that end, that a later alarm may rest on


class _Pass(NamedTuple):
    segments: list[Segment]
    detector: Detector[Any]
    rules: Sequence[RuleTerms]


@dataclass(slots=True)
class Scanner:
    workers: Workers
    progress: Progress
    cache: Cache = field(default_factory=Cache)
    adapt: bool = False
    seed: int = 0
    on_detection: Callable[[Detection], None] | None = None  # needs a single worker
    _keys: set[str] = field(default_factory=set)
    _unscanned: dict[int, str] = field(default_factory=dict)  # why, by source

    def scan(self, work: list[Assignment], recordings: Sequence[Recording]) -> ScanResult:
        """`work` is put in the order of the result's cameras."""
        if uses_networks := any(each.detector.uses_networks for each in work):
            self.workers.inventory = networks.current().inventory()
        self._learn_cameras(work)
        work.sort(key=lambda each: each.detector.training is None)
        learned = [each for each in work if each.detector.training]
        passes = self._scan([_Pass(e.camera.segments, e.detector, e.rules) for e in learned])
        reports = stitch.reports_of(recordings, (p for each in passes for p in each.pieces()))
        for source, error in self._unscanned.items():
            reports[source].error = error
        if not any(report.size for report in reports):
            raise nothing_read(reports)
        for each in learned:
            _note_other_shapes(each, reports)
        views = {
            each: Views(each.camera.segments, done.pieces(), is_self_learned=each.is_self_learned)
            for each, done in zip(learned, passes, strict=True)
        }
        # A detector that adapts learns a new view itself, and detections cannot be taken back.
        if not (self.adapt or self.on_detection):
            self._scan_new_views(views)
        self.cache.keep_only(self._keys)
        cameras = [each.pieces for each in views.values()]
        for each, done, pieces in zip(learned, passes, cameras, strict=True):
            each.history = done.history_before(len(done.blocks))
            each.has_moved = any(piece.view for piece in pieces[-1:])
        scores, events = stitch.scores_of(recordings, cameras), stitch.events_of(cameras)
        near_misses = stitch.near_misses_of(cameras, events)
        owners = {s.source: n for n, each in enumerate(work) for s in each.camera.segments}
        for event in *events, *near_misses:
            event.camera = work[owners[event.source_index]].camera.name
        seconds = sum(
            max(0, min(report.duration, each.window[1]) - each.window[0])
            for each, report in zip(recordings, reports, strict=True)
        )
        return ScanResult(
            reports,
            scores,
            events,
            [owners[source] for source in range(len(recordings))],
            [each.detector for each in passes],
            self.adapt,
            seconds,
            sum(each.reused for each in passes),
            notice=networks.notice() if uses_networks else None,
            camera_names=[each.camera.name for each in work],
            near_misses=near_misses,
            unjudged=stitch.unjudged_of(recordings, reports, scores, cameras),
            tracks=stitch.tracks_of(cameras, events),
        )

    def _scan_new_views(self, cameras: dict[Assignment, Views]) -> None:
        for _ in range(MOST_NEW_VIEWS):
            moved = [each for each, views in cameras.items() if views.has_new_view]
            models = self._learn(
                [(type(e.detector)(e.detector.settings), cameras[e].to_learn()) for e in moved]
            )
            work = {
                each: _Pass(cameras[each].to_scan(), model, each.rules)
                for each, model in zip(moved, models, strict=True)
                if isinstance(model, Detector)
            }
            cameras = {each: cameras[each] for each in work}
            for views, done in zip(cameras.values(), self._scan(list(work.values())), strict=True):
                views.splice(done.pieces())

    def _learn_cameras(self, work: Sequence[Assignment]) -> None:
        """The sources of those that cannot be learned are noted as not scanned."""
        untrained = [each for each in work if each.detector.training is None]
        models = self._learn([(each.detector, _learning_footage(each)) for each in untrained])
        is_hopeless = len(untrained) == len(work) and not any(
            isinstance(m, Detector) for m in models
        )
        for each, model in zip(untrained, models, strict=True):
            if isinstance(model, Detector):
                model.teach(each.detector.lessons)
                each.detector, each.is_self_learned = model, not each.earlier
                continue
            if is_hopeless:
                raise model
            for segment in each.camera.segments:
                error = f"not scanned: it is from a camera of its own, and {model}"
                self._unscanned[segment.source] = segment.recording.read_error() or error

    def _learn(
        self, cameras: Sequence[tuple[Detector[Any], list[Segment]]]
    ) -> list[Detector[Any] | InputError]:
        keys = [self._model_keys(*each) for each in cameras]
        models: dict[int, Detector[Any] | InputError] = {}
        for number, candidates in enumerate(keys):
            for key in candidates:
                if model := self.cache.get_model(key):
                    models[number] = model
                    self._keys.add(key)
                    break
        missing = [number for number in range(len(cameras)) if number not in models]
        tasks = [Learning(*cameras[number], QUICK, self.seed) for number in missing]
        if len(tasks) == 1 and self.workers.shares_files:  # it runs here, and can show its stages
            tasks[0].progress = self.progress

        def done(place: int, model: Detector[Any] | InputError) -> None:
            number = missing[place]
            models[number] = model
            if isinstance(model, Detector):
                self.cache.put_model(keys[number][0], model)
                self._keys.add(keys[number][0])

        self.workers.run(tasks, counting("Learning", tasks, self.progress), done)
        return [models[number] for number in range(len(cameras))]

    def _model_keys(self, untrained: Detector[Any], segments: Sequence[Segment]) -> list[str]:
        """The key of a model of all this footage, then of earlier ones that had half or more."""
        key, keys = (
            key_of(untrained.name, untrained.settings, self.seed, networks_of(untrained)),
            [],
        )
        totals = list(accumulate(segment.recording.seconds for segment in segments))
        for segment, seconds in zip(segments, totals, strict=True):
            key = key_of(key, segment.recording.fingerprint(), segment.spans, segment.follows)
            if 2 * seconds >= totals[-1]:
                keys.append(key)
        return keys[::-1]

    def _scan(self, work: Sequence[_Pass]) -> list[Schedule]:
        schedules = [Schedule.resumed(*each, self.cache, adapt=self.adapt) for each in work]
        self._keys.update(key for schedule in schedules for key in schedule.keys)
        # Each round settles at least the first pending block of every camera.
        while jobs := jobs_of(schedules, self.workers.count):
            self._run(jobs)
        return schedules

    def _run(self, work: Sequence[tuple[Schedule, range]]) -> None:
        jobs = [
            Job(
                schedule.detector,
                schedule.blocks[places.start : places.stop],
                schedule.history_before(places.start),
                self.adapt,
                schedule.rules,
                self.cache if self.workers.shares_files else Cache(),
                self.on_detection,
            )
            for schedule, places in work
        ]

        def done(number: int, result: JobResult) -> None:
            schedule, places = work[number]
            schedule.take(places, result)
            if not self.workers.shares_files:
                for block, found in zip(jobs[number].blocks, result.blocks, strict=True):
                    self.cache.put(block, found)
                for key, model in result.checkpoints.items():
                    self.cache.put_model(key, model)

        self.workers.run(jobs, counting("Scanning", jobs, self.progress), done)


def _learning_footage(assignment: Assignment) -> list[Segment]:
    own = assignment.camera.segments
    if not assignment.earlier:
        return own
    return [each._replace(source=n) for n, each in enumerate([*whole(assignment.earlier), *own])]


def _note_other_shapes(assignment: Assignment, reports: Sequence[ReadReport]) -> None:
    assert assignment.detector.training
    learned = assignment.detector.training.size
    for report in (reports[each.source] for each in assignment.camera.segments):
        width, height = report.size or learned
        if abs(width * learned[1] / (height * learned[0]) - 1) > OTHER_SHAPE:
            report.notes = [
                *report.notes,
                f"is {width}×{height}, but the model learned from {learned[0]}×{learned[1]}: "
                "a model fits one camera only",
            ]
