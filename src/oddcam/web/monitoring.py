"""`/metrics` for Prometheus, and `/healthz`."""

from collections.abc import Iterator
from typing import get_args

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from oddcam.live.hub import Hub
from oddcam.live.messages import State

_COUNTERS = {
    "analysed": ("oddcam_frames_analysed", "Frames that were scored or learned from."),
    "dropped": ("oddcam_frames_dropped", "Frames that were due, but lost to overload or damage."),
    "events": ("oddcam_events", "Events that began."),
    "restarts": ("oddcam_camera_restarts", "Times that a camera's process was started again."),
}


class _Metrics(Collector):
    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    def collect(self) -> Iterator[Metric]:
        hub = self._hub
        for total, (name, meaning) in _COUNTERS.items():
            counter = CounterMetricFamily(name, meaning, labels=["camera"])
            for camera, supervisor in hub.cameras.items():
                counter.add_metric([camera], supervisor.totals[total])
            yield counter
        states = GaugeMetricFamily("oddcam_camera_state", "1 if so.", labels=["camera", "state"])
        scores = GaugeMetricFamily("oddcam_score", "The latest; 1 is an alarm.", labels=["camera"])
        for camera, supervisor in hub.cameras.items():
            for state in get_args(State):
                states.add_metric([camera, state], supervisor.status.state == state)
            if (score := supervisor.status.score) is not None:
                scores.add_metric([camera], score)
        waiting = GaugeMetricFamily(
            "oddcam_notifications_waiting", "Undelivered.", labels=["channel"]
        )
        sent = CounterMetricFamily("oddcam_notifications", "Delivered.", labels=["channel"])
        for outbox in hub.notifier.outboxes if hub.notifier else ():
            waiting.add_metric([outbox.channel.name], outbox.undelivered)
            sent.add_metric([outbox.channel.name], outbox.delivered)
        yield from (states, scores, waiting, sent)
        yield GaugeMetricFamily("oddcam_store_ok", "0 if it cannot write.", not hub.store.problem)


def routes(hub: Hub) -> APIRouter:
    router, registry = APIRouter(), CollectorRegistry()
    registry.register(_Metrics(hub))

    @router.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @router.get("/healthz")
    def health() -> Response:
        """Of oddcam itself. Restarting it would not bring an offline camera back."""
        problems = hub.problems()
        states = {name: supervisor.status.state for name, supervisor in hub.cameras.items()}
        answer = {
            "ok": not problems,
            "problems": problems,
            "notices": hub.notices(),
            "cameras": states,
        }
        return JSONResponse(answer, 503 if problems else 200)

    return router
