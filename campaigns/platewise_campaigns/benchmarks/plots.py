"""Hits and regret against wells, a panel for each table."""

import io
import math

import numpy as np

from platewise_campaigns.benchmarks.summary import SweepSummary

_COLUMNS = 4
_POINTS = 20
_LABELS = {"hits": "Share of the best conditions found", "regret": "Regret"}


def curves(summary: SweepSummary, measure: str) -> bytes:
    """A PNG of each method's mean after each plate, in a band of its 95% interval."""
    from matplotlib.figure import Figure

    last, size = summary.plates[-1], summary.runs[0].job.plate_size
    plates = sorted({last, *range(1, last, math.ceil(last / _POINTS))})
    wells = [count * size for count in plates]
    columns = min(_COLUMNS, len(summary.rows))
    rows = math.ceil(len(summary.rows) / columns)
    figure = Figure(figsize=(max(3.2 * columns, 6), 2.7 * rows + 0.8), layout="constrained")
    for place, table in enumerate(summary.rows, start=1):
        axes = figure.add_subplot(rows, columns, place)
        for number, method in enumerate(summary.methods):
            means = [summary.mean_score(table, method, measure, [count]) for count in plates]
            middle, margin = np.array([(mean.value, mean.margin) for mean in means]).T
            colour = f"C{number}"
            axes.plot(wells, middle, ".-", color=colour, label=method.replace("$", r"\$"))
            axes.fill_between(
                wells, middle - margin, middle + margin, color=colour, alpha=0.2, lw=0
            )
        axes.set_title(table, parse_math=False)
        axes.set_ylim(0, 1.02 if measure == "hits" else None)
        axes.set_xlabel("Wells")
    figure.supylabel(_LABELS[measure])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=_COLUMNS)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()
