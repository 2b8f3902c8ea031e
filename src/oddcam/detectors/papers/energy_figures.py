"""Figures 5, 7, 10 and 11 of the energy-based paper, and the learned filters."""

from collections.abc import Sequence

import numpy as np

from oddcam.arrays import Ints, Pixels
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.detectors.papers.energy import EnergyScale
from oddcam.features.patches import PATCH_SHAPE, PatchGrid, PatchSample, patch_errors
from oddcam.features.regions import kmeans_regions
from oddcam.models.rbm import binary_codes

Scales = Sequence[tuple[PatchGrid, EnergyScale]]

_KMEANS_CLUSTERS = 8
_PATTERN_FRAMES = 4
_ACTIVATION_FRAMES = 5


def regions_figure(scales: Scales, footage: Footage, background: Pixels) -> Figure:
    rng = np.random.default_rng(0)
    ours, theirs = [], []
    for grid, model in scales:
        kmeans = kmeans_regions(PatchSample(grid, footage.sample), _KMEANS_CLUSTERS, rng)
        ours.append(regions_panel("regions", "Learned", grid, model.regions, background))
        theirs.append(regions_panel("kmeans", "k-means", grid, kmeans, background))
    return Figure(
        "The regions of the scene",
        "The model cuts each frame into small overlapping patches, at full size and shrunk, and "
        "sorts them into a few groups by their look. Each place belongs to the group that it "
        "falls in most often, shown here by colour. Broad areas such as a path or a lawn should "
        "come out in one colour. The lower row is ordinary k-means clustering, for comparison.",
        [ours, theirs],
    )


def regions_panel(name: str, who: str, grid: PatchGrid, regions: Ints, under: Pixels) -> Panel:
    caption = f"{who}, scale {grid.scale:g}: {len(np.unique(regions))} regions"
    return Panel(
        f"{name}/{grid.scale:g}", caption, regions.reshape(grid.shape), "labels", None, under
    )


def reconstruction_figure(scales: Scales, pixels: Pixels, threshold: float) -> Figure:
    rows = []
    for grid, model in scales:
        patches, scale = grid.patches(pixels), f"{grid.scale:g}"
        redrawn = model.reconstruct(patches)
        frame, image = grid.to_image(patches), grid.to_image(redrawn)
        errors = patch_errors(patches, redrawn).reshape(grid.shape)
        rows.append(
            [
                Panel(f"frame/{scale}", f"Frame, scale {scale}", frame, "picture"),
                Panel(f"reconstruction/{scale}", "Reconstruction", image, "picture"),
                Panel(f"error/{scale}", "Error of each pixel", np.abs(frame - image), "heat", 0.3),
                Panel(
                    f"patch_error/{scale}", "Error of each patch", errors, "heat", 1.5 * threshold
                ),
            ]
        )
    return Figure(
        "How it redraws the frame",
        "The model squeezes each patch through its hidden units and draws it again. It draws well "
        "what it has often seen, and badly what it has not, so the difference is its evidence. "
        "Single pixels are noisy, so the alarm rests on the error of whole patches. The alarm "
        f"threshold is {threshold:.2g}.",
        rows,
    )


def pattern_panel(scales: Scales, pixels: Pixels, name: str, caption: str) -> Panel:
    grid, model = scales[0]
    codes = binary_codes(model.activations(grid.patches(pixels))[0]).reshape(grid.shape)
    return Panel(name, caption, codes, "labels")


def patterns_figure(scales: Scales, footage: Footage) -> Figure:
    places = sorted(set(np.linspace(0, len(footage.run) - 1, _PATTERN_FRAMES, dtype=int).tolist()))
    frames, patterns = [], []
    for number, frame in enumerate(footage.run[place] for place in places):
        caption = f"Frame {frame.index}"
        frames.append(Panel(f"pattern_frame/{number}", caption, frame.pixels / 255, "picture"))
        patterns.append(pattern_panel(scales, frame.pixels, f"pattern/{number}", "Its patterns"))
    return Figure(
        "Pattern maps",
        "The group of every patch in single frames: the scene as the few clustering units see "
        "it. Things that have the same colours here look alike to those units.",
        [frames, patterns],
        is_detail=True,
    )


def activations_figure(scales: Scales, footage: Footage) -> Figure:
    grid, model = scales[len(scales) // 2]
    frames = footage.sample[:: -(-len(footage.sample) // _ACTIVATION_FRAMES)]
    patches = [grid.patches(pixels) for pixels in frames]
    clustering, hidden = map(np.concatenate, zip(*map(model.activations, patches), strict=True))
    codes = binary_codes(clustering)
    order = np.argsort(codes, kind="stable")
    layers = {
        "visible": ("The patch: 216 pixels", np.concatenate(patches)),
        "clustering": (f"Clustering layer: {clustering.shape[1]} units", clustering),
        "hidden": (f"Reconstruction layer: {hidden.shape[1]} units", hidden),
        "output": ("Its reconstruction", np.concatenate(list(map(model.reconstruct, patches)))),
    }
    row = [Panel(f"activations/{k}", c, a[order], "activations") for k, (c, a) in layers.items()]
    alike = hidden[codes == np.bincount(codes).argmax()]
    close = alike[:: -(-len(alike) // 24)]
    row.append(Panel("activations/one_group", "Close view, one group", close, "activations"))
    return Figure(
        "Inside the layers",
        f"Each line is one of {len(codes)} patches at scale {grid.scale:g}, sorted by group, and "
        "each column is a unit. Bands that line up across the layers show them agreeing on what "
        "kind of patch it is. The close view shows the reconstruction layer for a few patches of "
        "the largest group: what differs between its lines is the detail that this layer adds.",
        [row],
        is_detail=True,
    )


def filters_figure(scales: Scales) -> Figure:
    rows = [
        [
            Panel(
                f"filters/{grid.scale:g}/{name}",
                f"Scale {grid.scale:g}, {name}",
                weights.reshape(-1, *PATCH_SHAPE),
                "filters",
            )
            for name, weights in model.filters().items()
        ]
        for grid, model in scales
    ]
    return Figure(
        "Learned filters",
        "Each tile is the pattern that one hidden unit looks for and draws with, strongest first. "
        "Blobs and edges are pieces of what passes through the scene. A plain grey tile is a unit "
        "with nothing to do.",
        rows,
        is_detail=True,
    )
