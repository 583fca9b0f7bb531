"""Where features lie relative to the boundary between classes a and b."""

import math

import numpy as np


def boundary_distances(features: np.ndarray, weights: np.ndarray, biases: np.ndarray, a: int, b: int) -> np.ndarray:
    """Signed distances to the uncorrected boundary, positive towards a."""
    normal = weights[a] - weights[b]
    return (features @ normal + biases[a] - biases[b]) / np.linalg.norm(normal)


def post_scaled_boundary(weights: np.ndarray, counts: np.ndarray, a: int, b: int) -> float:
    """δ, where post-scaling puts the boundary. It stays at 0 if a class had no training image."""
    if not (counts[a] and counts[b]):
        return 0.0
    return float(math.log(counts[a] / counts[b]) / np.linalg.norm(weights[a] - weights[b]))


def boundary_balance(means: np.ndarray, weights: np.ndarray, biases: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """|g_a| / (|g_a| + |g_b|) for all pairs, with g the mean of d − δ. 0.5 means that the boundary lies midway."""
    logits = means @ weights.T + biases
    priors = np.log(np.maximum(counts, 1))
    shifts = (priors[:, None] - priors) * np.outer(counts > 0, counts > 0)
    # Both terms share the factor 1/‖Δ‖, which cancels.
    margins = np.abs(np.diag(logits)[:, None] - logits - shifts)
    return margins / (margins + margins.T + np.eye(len(means)))


def plane_angles(features: np.ndarray, weight_a: np.ndarray, weight_b: np.ndarray) -> np.ndarray:
    """Each feature's angle in the plane of the two weights, from w_b towards w_a."""
    along = weight_b / np.linalg.norm(weight_b)
    across = weight_a - (weight_a @ along) * along
    return np.arctan2(features @ across / np.linalg.norm(across), features @ along)


def boundary_angle(weight_a: np.ndarray, weight_b: np.ndarray) -> float:
    """θ*, at which the two bias-free logits are equal."""
    between = float(plane_angles(weight_a, weight_a, weight_b))
    return math.atan((np.linalg.norm(weight_b) / np.linalg.norm(weight_a) - math.cos(between)) / math.sin(between))
