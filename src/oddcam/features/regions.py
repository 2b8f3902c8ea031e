"""Regions: the places of a patch grid that usually look alike."""

from collections.abc import Callable

import numpy as np

from oddcam.arrays import Floats, Ints
from oddcam.features.patches import PatchSample

_VOTING_FRAMES = 100
_KMEANS_PATCHES = 10_000


def vote(sample: PatchSample, cluster: Callable[[Floats], Ints]) -> Ints:
    """The cluster that each place falls in most often."""
    labels = np.stack([cluster(sample.patches_of(n)) for n in sample.spread(_VOTING_FRAMES)])
    return np.array([np.bincount(place).argmax() for place in labels.T])


def kmeans_regions(sample: PatchSample, clusters: int, rng: np.random.Generator) -> Ints:
    from sklearn.cluster import KMeans

    patches = sample.draw(_KMEANS_PATCHES, rng)
    distinct = len(np.unique(patches, axis=0))
    kmeans = KMeans(min(clusters, distinct), random_state=int(rng.integers(2**31))).fit(patches)
    return vote(sample, kmeans.predict)


def places_of(regions: Ints) -> list[Ints]:
    """For each region in the order of its label, the places that belong to it."""
    return [np.flatnonzero(regions == label) for label in np.unique(regions)]
