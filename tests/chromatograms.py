"""Small made-up runs, and campaigns that await them."""

import tempfile
from pathlib import Path

from platewise import Campaign
from platewise_adapters.labs.folder import FolderLab
from platewise_agent.core.formats import well_names
from platewise_agent.domain.plates import Well
from platewise_agent.spec import Spec
from platewise_agent.tables import read_bytes
from platewise_campaigns.benchmarks.peaks.plates import HALIDE, PRODUCT, MadePeak, MadeWell

REACTION = {"product": PRODUCT, "substrates": {"halide": HALIDE}}
AREA = {"yield": {"measure": "area %"}}
ASSAY = {"standard": "standard", "response_factor": 1, "standard_equivalents": 1}
TIMES = {"halide": 0.7, "product": 1.0, "isomer": 1.1, "other": 1.25, "standard": 1.5}
IONS = {"halide": 208.0, "product": 215.1, "isomer": 215.1, "other": 130.1, "standard": 155.1}


def peak(compound, area, late=0.0, ions=None):
    ions = ions or [(IONS[compound], 100)]
    return MadePeak(compound, round(TIMES[compound] + late, 4), area, ions)


def run(*products, **special):
    """Wells from A1 on, whose halide is what is left of 1000. `special` changes some, by name."""
    wells = []
    for name, product in zip(well_names(96), products, strict=False):
        own = {"halide": 1000 - product, "product": product, "standard": 1000}
        own |= special.get(name, {})
        peaks = [x if isinstance(x, MadePeak) else peak(c, x) for c, x in own.items() if x]
        wells.append(MadeWell(name, sorted(peaks, key=lambda one: one.time)))
    return wells


def awaiting(size, conditions=None, **keys):
    """A campaign in memory with a plate of so many wells."""
    usual = {"factors": {"n": {"values": list(range(200))}}, "targets": AREA}
    spec = Spec.model_validate(usual | {"plate": {"size": size, "format": 96}} | keys)
    campaign = Campaign.in_memory(spec, FolderLab(spec, Path(tempfile.gettempdir())))
    campaign.refits = False
    next_plate(campaign, conditions)
    return campaign


def next_plate(campaign, conditions=None):
    size, first = campaign.spec.plate.size, len(campaign.state().experiments)
    conditions = conditions or [{"n": first + n} for n in range(size)]
    return campaign.propose_wells([Well("", condition) for condition in conditions])


def read(campaign, data, plate=1, target="yield", name="report", **options):
    """The results that a file would give, by well."""
    table = read_bytes(data.encode() if isinstance(data, str) else data, name)
    changes = campaign.review(table, plate, **options).changes
    return {e.well.name: result for e, result in changes if result.target == target}


def values(results):
    return [None if r.value is None else round(r.value, 1) for r in results.values()]


def doubts(results):
    return {name: result.doubt for name, result in results.items() if result.doubt}


def chemstation(well, sample=None, injection=1, minute=0, label=lambda peak: ""):
    """An Area Percent report of two signals, with a page break in the first."""
    head = [f"Data File C:\\Chem32\\1\\Data\\{well.name}.D", f"Sample Name: {sample or well.name}"]
    place = f"P1-{well.name[0]}-{int(well.name[1:]):02}"
    lines = [
        *head,
        "=" * 69,
        f"Acq. Instrument : Instrument 1                    Location :   {place}",
        f"Injection Date  : 7/24/2023 9:{minute:02}:10 PM                 Inj :   {injection}",
        "                                                Inj Volume : 2.000 µl",
        *("=" * 69, "                         Area Percent Report", "=" * 69),
    ]
    for number, wavelength in ((1, 254), (2, 210)):
        areas = [p.area * (2 if number == 2 and p.compound == "halide" else 1) for p in well.peaks]
        lines += [
            f"Signal {number}: DAD1 {'AB'[number - 1]}, Sig={wavelength},4 Ref=360,100\n",
            "Peak RetTime Type  Width     Area      Area   Name",
            "  #   [min]        [min]   [mAU*s]       %",
            "----|-------|----|-------|----------|--------|-------------------",
        ]
        for n, (p, area) in enumerate(zip(well.peaks, areas, strict=True), start=1):
            size, share = f"{area:.5e}".replace("e+0", "e"), 100 * area / sum(areas)
            lines.append(f"{n:4} {p.time:7.3f} MM R  0.0200 {size:>10} {share:8.4f} {label(p)}")
            if n == number == 1:
                lines += ["\nInstrument 1 7/24/2023 10:04:09 PM            Page   1 of 2\n", *head]
        lines.append(f"Totals :                  {sum(areas):10.4f}\n")
    return "\n".join([*lines, "=" * 69, "                  *** End of Report ***", ""])
