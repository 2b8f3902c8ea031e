import cv2
import numpy as np

from oddcam.library.trajectory import Region, cells_of, pack, unpack


def test_a_path_comes_back_as_it_was_stored():
    path = [(0.0, (0.1, 0.2, 0.3, 0.4)), (1.5, (-0.2, 0.5, 0.75, 1.3))]
    assert unpack(pack(path)) == [path[0], (1.5, (0, 0.5, 0.75, 1))]
    assert cells_of(pack([])) == (0, 0, 0, 0)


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
        paths = [pack(enumerate(boxes)) for boxes in walks]
        region = Region((tuple(map(tuple, triangle)),))
        for boxes, path, touches in zip(walks, paths, region.touches(paths), strict=True):
            assert brute_force(boxes, triangle, -0.003) <= touches
            assert touches <= brute_force(boxes, triangle, 0.003)
            assert touches <= any(a & b for a, b in zip(cells_of(path), region.cells, strict=True))
            outcomes.append(touches)
    assert 0.1 < np.mean(outcomes) < 0.9
