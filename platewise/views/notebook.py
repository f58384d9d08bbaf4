"""Plates and campaigns in Jupyter. Neither fits a model, so both show at once."""

from platewise.views import render, wells
from platewise.views.charts import progress_chart
from platewise.views.palette import Shades
from platewise.views.plate_map import PlateMap, plate_map
from platewise.views.words import measures, measures_of
from platewise_agent.domain.plates import Plate
from platewise_agent.loop import Campaign


def plate_html(plate: Plate) -> str:
    """A plate as it was proposed."""
    found = measures(plate.spec, plate.simulated)
    measure = next(iter(found.values()))
    planned = wells.planned(plate, measure)
    shades = Shades.of(measure.target, [w.estimate.predicted for w in planned if w.estimate])
    figure = PlateMap(plate.spec, measure, shades, plate.spec.plate.format).draw(
        plate.number, planned
    )
    values = render.about(plate.spec, found, {})
    return render.template(
        "notebook/plate.html", plate=plate, figure=figure, wells=planned, **values
    )


def campaign_html(campaign: Campaign) -> str:
    state = campaign.state()
    found = measures_of(state, campaign.lab.simulated)
    measure = next(iter(found.values()))
    latest = [plate_map(state, number, measure) for number in [*state.on_plate][-1:]]
    figures = filter(None, [progress_chart(state, measure), *latest])
    return render.page(
        "notebook/campaign.html", state, found, status=campaign.status(), figures=figures
    )
