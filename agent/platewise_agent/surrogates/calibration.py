"""The size of a 90% interval, from errors on rows that a model did not see."""

import math

import numpy as np


def conformal_margin(errors: np.ndarray) -> float | None:
    """What a new error stays under nine times in ten, or None if there are too few to say."""
    rank = math.ceil(0.9 * (len(errors) + 1))
    return float(np.sort(errors)[rank - 1]) if rank <= len(errors) else None


def conformal_or_largest(errors: np.ndarray) -> float:
    """The conformal margin, or with too few errors the largest of them."""
    return conformal_margin(errors) or float(errors.max())
