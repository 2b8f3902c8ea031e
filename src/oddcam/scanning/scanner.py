"""From recordings to a result: learn what is missing, scan what is missing, and stitch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.errors import InputError
from oddcam.perception import networks
from oddcam.progress import Progress, counting
from oddcam.results import ScanResult
from oddcam.scanning.cache import Cache, ChunkResult
from oddcam.scanning.cameras import Camera, by_camera, one_camera
from oddcam.scanning.job import Job
from oddcam.scanning.learning import QUICK, Learning, nothing_read
from oddcam.scanning.plan import Chunk, chunks_of, jobs_of, key_of, networks_of, with_context
from oddcam.scanning.stitch import stitch
from oddcam.scanning.workers import Workers
from oddcam.video.footage import Segment
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import Recording

_SLOWEST_RATE = 2.0  # frames a second at which a detector's delay is still covered


@dataclass(slots=True)
class _Camera:
    detector: Detector[Any]
    chunks: list[Chunk]
    results: dict[int, ChunkResult]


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
        cameras = [self._resume(segments, model) for segments, model in learned]
        reused = sum(c.chunks[place].footage_seconds for c in cameras for place in c.results)
        self._run([(c, job, False) for c in cameras for job in self._missing(c)])
        while doubtful := [(c, job, True) for c in cameras for job in _doubtful(c)]:
            self._run(doubtful)
        in_order = ([(p, c.results[n]) for n, p in enumerate(c.chunks)] for c in cameras)
        reports, scores, events = stitch(recordings, in_order)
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
            reused,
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

    def _resume(self, segments: Sequence[Segment], detector: Detector[Any]) -> _Camera:
        chunks = chunks_of(segments, detector, self.workers.count, adapt=self.adapt)
        self._keys.update(chunk.key for chunk in chunks)
        results = {n: f for n, chunk in enumerate(chunks) if (f := self.cache.get(chunk.key))}
        if self.adapt:  # it can go on only from where the adapted model was kept too
            for place in reversed(range(len(chunks))):
                if adapted := self.cache.get_model(chunks[place].key):
                    kept = {n: results.get(n) or _unread(chunks[n]) for n in range(place + 1)}
                    return _Camera(adapted, chunks, kept)
            results = {}
        return _Camera(detector, chunks, results)

    def _missing(self, camera: _Camera) -> list[range]:
        places = [place for place in range(len(camera.chunks)) if place not in camera.results]
        if self.adapt:
            return [range(places[0], len(camera.chunks))] if places else []
        return jobs_of(camera.chunks, places, self.workers.count)

    def _run(self, work: Sequence[tuple[_Camera, range, bool]]) -> None:
        def job_of(camera: _Camera, places: range, is_thorough: bool) -> Job:
            detector = camera.detector
            is_final = self.adapt or self.on_detection is not None  # it cannot be run again
            is_thorough = is_thorough or is_final or detector.memory == detector.quiet_memory
            before = detector.memory if is_thorough else detector.quiet_memory
            after = detector.delay / min(detector.rate, _SLOWEST_RATE)
            return Job(
                detector,
                camera.chunks[places.start : places.stop],
                with_context(camera.chunks, places, before, after),
                self.adapt,
                is_thorough,
                self.cache if self.workers.shares_files else Cache(),
                self.on_detection,
            )

        def done(place: int, output: tuple[list[ChunkResult], Detector[Any] | None]) -> None:
            (camera, places, _), (results, adapted) = work[place], output
            camera.results.update(zip(places, results, strict=True))
            camera.detector = adapted or camera.detector
            if not self.workers.shares_files:
                for number, result in zip(places, results, strict=True):
                    self.cache.put(camera.chunks[number].key, result)
                if adapted:
                    self.cache.put_model(camera.chunks[places[-1]].key, adapted)

        jobs = [job_of(*each) for each in work]
        self.workers.run(jobs, counting("Scanning", jobs, self.progress), done)


def _doubtful(camera: _Camera) -> Iterator[range]:
    """Pieces that began during an alarm which their short context did not show."""
    for place in range(1, len(camera.chunks)):
        result, before = camera.results[place], camera.results[place - 1]
        shown = before.alarms_at_end if result.alarms_before is None else result.alarms_before
        if result.is_joined and set(before.alarms_at_end) - set(shown):
            yield range(place, place + 1)


def _unread(chunk: Chunk) -> ChunkResult:
    """Only a file that could not be read is missing before a checkpoint."""
    recording = chunk.segment.recording
    error = recording.read_error() or "could not be read when the scan passed it"
    return ChunkResult(report=ReadReport(recording.source, error=error))
