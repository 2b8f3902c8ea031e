"""`gmm`: the energy-based paper's Gaussian mixture baseline, on the patches of each region."""

import warnings

import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats
from oddcam.detectors.papers.patch_baseline import BaselineSettings, PatchBaseline
from oddcam.features.patches import PATCH_PIXELS

_LEAST_VARIANCE = 1e-3  # eight grey levels; with less, noise on a plain wall outscores people


class GmmSettings(BaselineSettings):
    components: int = Field(20, ge=1, le=100, description="Gaussians for each region.")


class Gmm(PatchBaseline[GmmSettings]):
    name = "gmm"
    summary = "Baseline: a Gaussian mixture on the patches of each k-means region."
    settings_type = GmmSettings
    _noise_floor = 0.25

    def _fit_region(self, patches: Floats, seed: int) -> Arrays:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        mixture = GaussianMixture(
            self.settings.components,
            covariance_type="diag",
            reg_covar=_LEAST_VARIANCE,
            random_state=seed,
        )
        with warnings.catch_warnings():
            # A region that never changes has fewer distinct patches than components.
            warnings.simplefilter("ignore", ConvergenceWarning)
            mixture.fit(patches.astype(np.float64))
        fitted = {
            "weights": mixture.weights_,
            "means": mixture.means_,
            "variances": mixture.covariances_,
        }
        return {name: array.astype(np.float32) for name, array in fitted.items()}

    @staticmethod
    def _score_region(fitted: Arrays, patches: Floats) -> Floats:
        """The negative log-likelihood a pixel, counted from the least that any patch can have."""
        means, variances = fitted["means"], fitted["variances"]
        squares = patches**2 @ (1 / variances).T - 2 * patches @ (means / variances).T
        constant = (means**2 / variances + np.log(variances / _LEAST_VARIANCE)).sum(axis=1)
        log_joint = np.log(fitted["weights"]) - (squares + constant) / 2
        largest = log_joint.max(axis=1)
        log_density = largest + np.log(np.exp(log_joint - largest[:, None]).sum(axis=1))
        scores: Floats = (-log_density / PATCH_PIXELS).clip(min=0)
        return scores
