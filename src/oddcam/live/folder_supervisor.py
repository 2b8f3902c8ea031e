"""The hub's side of a camera that has only a recorder's folder."""

import logging
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection as Pipe

from oddcam.library.paths import model_files
from oddcam.library.records import EventUpdate
from oddcam.live.follower import run_follower
from oddcam.live.messages import Report
from oddcam.live.processes import child_process
from oddcam.live.worker_supervisor import WorkerSupervisor
from oddcam.perception.networks.serving import Ticket

log = logging.getLogger(__name__)


class FolderSupervisor(WorkerSupervisor):
    """Its process reads the camera's areas and marks from the library, and writes to that."""

    stalled_after = 900.0  # listing a large folder on a slow share takes minutes

    def learn_again(self) -> None:
        self._library.reset_for_new_model(self.camera.id, 0)
        for path in model_files(self._config.data, self.camera.id):
            path.unlink(missing_ok=True)

    def _process(self, ticket: Ticket) -> AbstractContextManager[Pipe]:
        return child_process(run_follower, self._config, self.camera, ticket)

    def _on_report(self, message: Report) -> None:
        assert isinstance(message, EventUpdate)
        self.totals["events"] += 1
        log.info("%s: %s", self.camera.name, message.reason)
        self._notifier.event_updated(self.camera, message, is_provisional=False)
