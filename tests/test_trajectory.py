import cv2
import numpy as np

from oddcam.events.track_record import PathPoint, packed_path
from oddcam.library.trajectory import Region, cells_of


def test_touching_agrees_with_brute_force_and_the_cells_miss_none():
    random = np.random.default_rng(0)

    def brute_force(boxes, triangle, margin):
        for one, other in zip(boxes, [*boxes[1:], boxes[-1]], strict=True):
            grown = np.array([one, other]) + np.array([-1, -1, 1, 1]) * margin
            corners = grown[:, [[0, 1], [2, 1], [2, 3], [0, 3]]].reshape(-1, 2)
            swept = cv2.convexHull(np.float32(corners * 1000))
            if cv2.intersectConvexConvex(swept, np.float32(triangle * 1000))[0] > 0:
                return True
        return False

    outcomes = []
    for _ in range(10):
        triangle = random.uniform(0, 0.6, 2) + random.uniform(0, 0.4, (3, 2))
        corners = [random.uniform(0, 0.9, (random.integers(1, 4), 2)) for _ in range(60)]
        walks = [np.hstack([c, c + random.uniform(0.02, 0.1, c.shape)]) for c in corners]
        paths = [packed_path([PathPoint(0, box) for box in boxes]) for boxes in walks]
        region = Region((tuple(map(tuple, triangle)),))
        for boxes, path, touches in zip(walks, paths, region.touches(paths), strict=True):
            assert brute_force(boxes, triangle, -0.005) <= touches
            assert touches <= brute_force(boxes, triangle, 0.005)
            assert touches <= any(a & b for a, b in zip(cells_of(path), region.cells, strict=True))
            outcomes.append(touches)
    assert 0.1 < np.mean(outcomes) < 0.9
