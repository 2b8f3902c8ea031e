"""`ocsvm`: the energy-based paper's one-class SVM baseline, on the patches of each region."""

import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats
from oddcam.detectors.papers.patch_baseline import BaselineSettings, PatchBaseline
from oddcam.features.patches import PATCH_PIXELS
from oddcam.models.kernels import distance_to_centre

_LEAST_RADIUS = 5 / 255 * PATCH_PIXELS**0.5  # five grey levels in every pixel


class OcsvmSettings(BaselineSettings):
    gamma: float = Field(0.1, gt=0, le=100, description="The kernel is exp(−gamma ‖x − y‖²).")
    nu: float = Field(1e-4, gt=0, lt=1, description="The least share of support vectors.")


class Ocsvm(PatchBaseline[OcsvmSettings]):
    name = "ocsvm"
    summary = "Baseline: a one-class SVM on the patches of each k-means region."
    settings_type = OcsvmSettings
    _noise_floor = 0.5

    def _fit_region(self, patches: Floats, seed: int) -> Arrays:
        from sklearn.svm import OneClassSVM

        gamma, nu = self.settings.gamma, self.settings.nu
        # libsvm's coefficients sum to nu × n, so its tolerance has to shrink with them.
        svm = OneClassSVM(gamma=gamma, nu=nu, tol=1e-3 * nu * len(patches)).fit(patches)
        total, sigma = svm.dual_coef_.sum(), (2 * gamma) ** -0.5
        radius = sigma * np.sqrt(max(0, -2 * np.log(svm.offset_[0] / total)))
        return {
            "support": svm.support_vectors_.astype(np.float32),
            "alpha": (svm.dual_coef_[0] / total).astype(np.float32),
            "sigma": np.array([sigma]),
            "radius": np.array([max(radius, _LEAST_RADIUS)]),
        }

    @staticmethod
    def _score_region(fitted: Arrays, patches: Floats) -> Floats:
        """1 on the SVM's own boundary, which puts all regions on one scale."""
        sigma, radius = float(fitted["sigma"][0]), float(fitted["radius"][0])
        return distance_to_centre(patches, fitted["support"], fitted["alpha"], sigma) / radius
