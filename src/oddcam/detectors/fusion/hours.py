"""The hours of the day that have been seen on more than one day."""

from datetime import datetime

import numpy as np

from oddcam.arrays import Ints


class Hours:
    def __init__(self, days: Ints | None = None) -> None:
        self.days = np.zeros((24, 2), np.int64) if days is None else days  # the first, and another

    def see(self, moment: datetime | None) -> None:
        if moment:
            days, today = self.days[moment.hour], moment.toordinal()
            days[int(days[0] not in {0, today})] = today

    def __contains__(self, hour: object) -> bool:
        """One quiet night proves nothing. A neighbouring hour counts, as it does for habits."""
        near = [(hour + step) % 24 for step in (-1, 0, 1)] if isinstance(hour, int) else []
        return bool(self.days[near, 1].any())
