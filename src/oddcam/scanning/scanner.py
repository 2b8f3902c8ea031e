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
from oddcam.scanning.cache import Cache
from oddcam.scanning.cameras import Camera, by_camera, one_camera
from oddcam.scanning.job import Job, JobResult
from oddcam.scanning.learning import QUICK, Learning, nothing_read
from oddcam.scanning.plan import key_of, networks_of
from oddcam.scanning.schedule import Schedule, jobs_of
from oddcam.scanning.stitch import stitch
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
        if detector.training:
            learned = [(camera.segments, detector) for camera in named]
        else:
            learned = self._learn(detector, [camera.segments for camera in named])
        cameras = self._scan(learned)
        reports, scores, events = stitch(recordings, [list(each.pieces()) for each in cameras])
        for source, error in self._unscanned.items():
            reports[source].error = error
        if not any(report.size for report in reports):
            raise nothing_read(reports)
        self.cache.keep_only(self._keys)
        named.sort(key=self._is_unscanned)  # so that a camera's place is its detector's
        owners = {each.source: n for n, camera in enumerate(named) for each in camera.segments}
        for event in events:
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
            [camera.detector for camera in cameras],
            self.adapt,
            seconds,
            sum(camera.reused for camera in cameras),
            notice=networks.notice() if detector.uses_networks else None,
            camera_names=[camera.name for camera in named],
        )

    def _is_unscanned(self, camera: Camera) -> bool:
        return camera.segments[0].source in self._unscanned

    def _learn(
        self, untrained: Detector[Any], cameras: list[list[Segment]]
    ) -> list[tuple[list[Segment], Detector[Any]]]:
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
        learned = []
        for number, segments in enumerate(cameras):
            if isinstance(model_or_error := models[number], Detector):
                learned.append((segments, model_or_error))
                continue
            if not any(isinstance(each, Detector) for each in models.values()):
                raise model_or_error
            for segment in segments:
                error = f"not scanned: it is from a camera of its own, and {model_or_error}"
                self._unscanned[segment.source] = segment.recording.read_error() or error
        return learned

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
