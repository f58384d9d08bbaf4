"""Made-up wells, written as the instruments' software writes them."""

from collections.abc import Callable, Iterator, Sequence

from platewise_agent.core.formats import ROW_NAMES, well_position
from platewise_campaigns.benchmarks.peaks.plates import WIDTH, MadePeak, MadeWell

Labeller = Callable[[MadePeak], str]


def _block(name: str, *lines: str) -> str:
    return "\n".join([f"[{name}]", "{", *lines, "}"])


def openlynx(wells: Sequence[MadeWell], spectra: bool = True, points: int = 0) -> str:
    """Each trace has so many `points`. A real one has about 5,000."""
    trace = _block("TRACE", *(f"{2 * n / points:.5f}\t{n % 97:.3f}" for n in range(points)))

    def functions(well: MadeWell) -> Iterator[str]:
        found, peaks = [], []
        for number, peak in enumerate(well.peaks, start=1):
            about = f"Peak ID\t{number}\nTime\t{peak.time:.4f}"
            ions = _block("MS", ";Mass\t% BPI", *(f"{mz}\t{x}" for mz, x in peak.ions))
            found.append(_block("SPECTRUM", about, ions))
            limits = f"Peak\t{peak.time - WIDTH / 2:.4f}\t{peak.time + WIDTH / 2:.4f}"
            peaks.append(_block("PEAK", about, limits, f"AreaAbs\t{peak.area}"))
        if spectra:
            yield _block("FUNCTION", "IonMode\tES+ ", "Type\tMS ", *found)
        signal = _block("CHROMATOGRAM", "Description\tDAD: TIC", trace, *peaks)
        yield _block("FUNCTION", "IonMode", "Type\tDAD ", signal)

    def position(well: MadeWell) -> str:
        row, column = well_position(well.name)
        return f"Well\t1:{ROW_NAMES[row]},{column + 1}"

    return "".join(
        _block("SAMPLE", position(w), f"FileName\trun-{n}", *functions(w)) + "\n"
        for n, w in enumerate(wells, start=1)
    )


def labsolutions(wells: Sequence[MadeWell], label: Labeller) -> str:
    lines = []
    for number, well in enumerate(wells, start=1):
        lines += ["[Header]", "Application Name\tLabSolutions", "", "[Sample Information]"]
        lines += [f"Sample Name\t{well.name}", f"Vial#\t{number}", "", "[Peak Table(PDA-Ch1)]"]
        lines += [f"# of Peaks\t{len(well.peaks)}", "Peak#\tR.Time\tArea\tName"]
        lines += [f"{n}\t{p.time:.3f}\t{p.area}\t{label(p)}" for n, p in enumerate(well.peaks, 1)]
        lines.append("")
    return "\n".join(lines)
