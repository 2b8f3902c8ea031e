"""From recordings to a result: learn what is missing, scan what is missing, and stitch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.errors import InputError
from oddcam.perception import networks
from oddcam.progress import Progress, counting
from oddcam.results import ScanResult
from oddcam.scanning import stitch
from oddcam.scanning.cache import Cache
from oddcam.scanning.cameras import Camera, by_camera, one_camera
from oddcam.scanning.job import Job, JobResult
from oddcam.scanning.learning import QUICK, Learning, nothing_read
from oddcam.scanning.new_views import MOST_NEW_VIEWS, Views
from oddcam.scanning.plan import key_of, networks_of
from oddcam.scanning.schedule import Schedule, jobs_of
from oddcam.scanning.workers import Workers
from oddcam.video.footage import Segment
from oddcam.video.recording import Recording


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

    def scan(
        self,
        detector: Detector[Any],
        recordings: Sequence[Recording],
        *,
        continuous: bool = False,
        is_one_camera: bool = False,
    ) -> ScanResult:
        """An untrained `detector` is learned first, once for each camera among the recordings."""
        if detector.uses_networks:
            self.workers.inventory = networks.current().inventory()
        if continuous or is_one_camera:
            named = one_camera(recordings, continuous=continuous)
        else:
            named = by_camera(recordings, by_view=not detector.training)
        footage = [camera.segments for camera in named]
        if detector.training:
            learned = [(segments, detector) for segments in footage]
        else:
            learned = self._learn_cameras(detector, footage)
        passes = self._scan(learned)
        reports = stitch.reports_of(recordings, (p for each in passes for p in each.pieces()))
        for source, error in self._unscanned.items():
            reports[source].error = error
        if not any(report.size for report in reports):
            raise nothing_read(reports)
        views = [
            Views(segments, each.pieces(), is_self_learned=not detector.training)
            for (segments, _), each in zip(learned, passes, strict=True)
        ]
        # A detector that adapts learns a new view itself, and detections cannot be taken back.
        if not (self.adapt or self.on_detection):
            self._scan_new_views(type(detector)(detector.settings), views)
        self.cache.keep_only(self._keys)
        cameras = [each.pieces for each in views]
        scores, events = stitch.scores_of(recordings, cameras), stitch.events_of(cameras)
        near_misses = stitch.near_misses_of(cameras, events)
        named.sort(key=self._is_unscanned)  # so that a camera's place is its detector's
        owners = {each.source: n for n, camera in enumerate(named) for each in camera.segments}
        for event in *events, *near_misses:
            event.camera = named[owners[event.source_index]].name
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
            notice=networks.notice() if detector.uses_networks else None,
            camera_names=[camera.name for camera in named],
            near_misses=near_misses,
            unjudged=stitch.unjudged_of(recordings, reports, scores, cameras),
        )

    def _scan_new_views(self, untrained: Detector[Any], cameras: list[Views]) -> None:
        for _ in range(MOST_NEW_VIEWS):
            moved = [each for each in cameras if each.has_new_view]
            models = self._learn(untrained, [each.to_learn() for each in moved])
            learned = [
                (c, m) for c, m in zip(moved, models, strict=True) if isinstance(m, Detector)
            ]
            cameras = [camera for camera, _ in learned]
            passes = self._scan([(camera.to_scan(), model) for camera, model in learned])
            for camera, each in zip(cameras, passes, strict=True):
                camera.splice(each.pieces())

    def _is_unscanned(self, camera: Camera) -> bool:
        return camera.segments[0].source in self._unscanned

    def _learn_cameras(
        self, untrained: Detector[Any], cameras: list[list[Segment]]
    ) -> list[tuple[list[Segment], Detector[Any]]]:
        """Those that can be learned. The sources of the others are noted as not scanned."""
        models, learned = self._learn(untrained, cameras), []
        for segments, model in zip(cameras, models, strict=True):
            if isinstance(model, Detector):
                learned.append((segments, model))
                continue
            if not any(isinstance(each, Detector) for each in models):
                raise model
            for segment in segments:
                error = f"not scanned: it is from a camera of its own, and {model}"
                self._unscanned[segment.source] = segment.recording.read_error() or error
        return learned

    def _learn(
        self, untrained: Detector[Any], cameras: list[list[Segment]]
    ) -> list[Detector[Any] | InputError]:
        keys = [self._model_keys(untrained, segments) for segments in cameras]
        models: dict[int, Detector[Any] | InputError] = {}
        for number, candidates in enumerate(keys):
            for key in candidates:
                if model := self.cache.get_model(key):
                    models[number] = model
                    self._keys.add(key)
                    break
        missing = [number for number in range(len(cameras)) if number not in models]
        tasks = [Learning(untrained, cameras[number], QUICK, self.seed) for number in missing]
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

    def _scan(self, work: Sequence[tuple[list[Segment], Detector[Any]]]) -> list[Schedule]:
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
