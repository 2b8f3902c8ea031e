"""The base of `ead-rbm` and `ead-dbm`."""

from oddcam.arrays import Pixels
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.detectors.papers import energy_figures
from oddcam.detectors.papers.energy import EnergyScale, EnergySettings
from oddcam.detectors.papers.patch_detector import PatchDetector
from oddcam.features.patches import PATCH_PIXELS


class EnergyDetector[E: EnergySettings, M: EnergyScale](PatchDetector[E, M]):
    _noise_floor = 3 / 255 / PATCH_PIXELS**0.5  # an error of three grey levels in every pixel
    _adapting_shifts_scores = True

    def figures(self, footage: Footage) -> list[Figure]:
        return [
            energy_figures.regions_figure(self.scales, footage, self.background),
            energy_figures.reconstruction_figure(
                self.scales, footage.frame.pixels, self.threshold()
            ),
            energy_figures.patterns_figure(self.scales, footage),
            energy_figures.activations_figure(self.scales, footage),
            energy_figures.filters_figure(self.scales),
        ]

    def pattern_map(self, pixels: Pixels) -> Panel:
        return energy_figures.pattern_panel(self.scales, pixels, "patterns", "Pattern map")
