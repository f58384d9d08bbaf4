"""Ranking after thousands of results, when exact variances would be most of a plate's time.

Means and covariances are exact. Variances are those that some of the results would leave, which are
too large, so they are brought into line with the exact ones at a few conditions.
"""

from dataclasses import replace

import numpy as np

from platewise_agent.surrogates.process import Process
from platewise_agent.surrogates.protocol import Belief

THINNED_PAST = 3000  # results
KEPT, PROBES = 1000, 250


class Thinned:
    def __init__(self, whole: Process) -> None:
        rng = np.random.default_rng(0)
        kept = rng.permutation(len(whole.rows))[:KEPT]
        self._whole = whole
        self._some = replace(whole, rows=whole.rows[kept], scaled=whole.scaled[kept])
        probes = whole.layout.sample(PROBES, rng)
        self._rough, self._exact = (np.sort(x.belief(probes).sd) for x in (self._some, whole))

    def belief(self, rows: np.ndarray) -> Belief:
        rough = self._some.belief(rows).sd
        sd = rough * np.interp(rough, self._rough, self._exact / self._rough)
        return Belief(self._whole.mean(rows), sd, lambda at: self._whole.covariance(rows, at))
