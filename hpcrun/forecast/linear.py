"""The linear-signal approximation (Cutler and Vallisneri 2007, Phys. Rev. D 76, 104018).

Near a point, the whitened model is h + sum_i x_i dh/dx_i, so the likelihood is a Gaussian in the offsets x.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Expansion:
    """A Gaussian posterior. Arrays may have leading axes, for many expansions at once.

    ``shift`` leads from the point of the expansion to the peak; about the truth, it is the systematic error.
    ``residual`` is the squared distance from the model at the peak to the signal.
    """

    fisher: np.ndarray
    covariance: np.ndarray
    shift: np.ndarray
    residual: np.ndarray

    @property
    def errors(self) -> np.ndarray:
        """The standard deviation of each parameter, with the others marginalised."""
        return np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1))


def expand(
    derivatives: np.ndarray,
    difference: np.ndarray,
    prior_precision: np.ndarray | float = 0.0,
    prior_mean: np.ndarray | float = 0.0,
) -> Expansion:
    """The Fisher matrix and the bias (Eq. 16), from ``derivatives`` (..., parameters, bins) of the model.

    ``difference`` (..., bins) is the signal less the model. The prior is an independent Gaussian in each
    offset, and is flat where its precision, 1 / variance, is 0.
    """
    fisher = (derivatives.conj() @ np.swapaxes(derivatives, -1, -2)).real
    pull = (derivatives.conj() @ difference[..., None]).real[..., 0]
    precision = fisher + np.eye(pull.shape[-1]) * np.asarray(prior_precision)[..., None]
    # Parameters differ in scale by many orders, so invert the matrix of correlations.
    scale = np.sqrt(np.diagonal(precision, axis1=-2, axis2=-1))
    scales = scale[..., :, None] * scale[..., None, :]
    covariance = np.linalg.inv(precision / scales) / scales
    shift = (covariance @ (pull + prior_precision * prior_mean)[..., None])[..., 0]
    left = difference - (shift[..., None, :] @ derivatives)[..., 0, :]
    return Expansion(fisher, covariance, shift, np.sum(np.abs(left) ** 2, axis=-1))
