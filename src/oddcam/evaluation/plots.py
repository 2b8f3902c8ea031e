"""ROC plots."""

from collections.abc import Mapping
from pathlib import Path

from oddcam.evaluation.metrics import Roc

_RATES = "False positive rate", "True positive rate"
_PANELS = {
    "frame": ("Frame level", *_RATES),
    "pixel": ("Pixel level", *_RATES),
    "dual_pixel": ("Dual-pixel level", *_RATES),
    "region": ("Region-based (RBDC)", "False regions a frame", "Share of regions found"),
    "track": ("Track-based (TBDC)", "False regions a frame", "Share of tracks found"),
}


def plot_rocs(systems: Mapping[str, Mapping[str, Roc]], path: Path) -> None:
    """A panel for each level, with a curve for each system."""
    from matplotlib.figure import Figure  # slow to import, and most runs plot nothing

    levels = [level for level in _PANELS if any(level in curves for curves in systems.values())]
    levels = levels or ["frame"]
    figure = Figure(figsize=(4.4 * len(levels), 4.7 + 0.2 * len(systems)), layout="constrained")
    for axes, level in zip(figure.subplots(1, len(levels), squeeze=False)[0], levels, strict=True):
        title, across, up = _PANELS[level]
        if (across, up) == _RATES:
            axes.plot((0, 1), (1, 0), ":", color="0.7", linewidth=1)  # where the EER lies
        for number, (name, curves) in enumerate(systems.items()):
            if curve := curves.get(level):
                label, line = f"{name}: AUC {100 * curve.auc:.1f}", "-" if number < 10 else "--"
                axes.plot(*curve, line, color=f"C{number}", label=label)
        axes.set(title=title, xlim=(-0.01, 1), ylim=(0, 1.01), aspect="equal")
        axes.set(xlabel=across, ylabel=up)
        if any(level in curves for curves in systems.values()):
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), frameon=False)
    figure.savefig(path, dpi=110, bbox_inches="tight")
