"""Writing a campaign's figures into ``figures/``, and clearing away those of an earlier state."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hpcrun.core.errors import InputError
from hpcrun.reduce.figures.selection import plans
from hpcrun.reduce.figures.style import save_figure
from hpcrun.reduce.tables import Summary
from hpcrun.store.folder import harmless, read_record, write_record

FIGURES = "figures"
_INDEX = ".index.json"


@dataclass(frozen=True)
class Picture:
    """A figure of this ``kind`` that has been written; its PDF lies beside ``png``."""

    kind: str
    title: str
    png: Path


def write_figures(summary: Summary) -> tuple[list[Picture], list[str]]:
    """The figures, and notes on any that could not be drawn. Files that the user put there are kept."""
    folder = summary.folder / FIGURES
    earlier = (read_record(folder / _INDEX) or {}).get("files", [])
    chosen, stems = plans(summary), list[str]()
    for plan in chosen:
        words = ("_".join(harmless(part.strip()) for part in name.split(",")) for name in plan.names)
        stem = "__".join([plan.kind, *words])[:180]
        taken = stem.lower() in map(str.lower, stems)
        stems.append(f"{stem}~{len(stems)}" if taken else stem)
    for name in earlier:
        with suppress(OSError):
            (folder / Path(name).name).unlink()
    files = [f"{stem}.{suffix}" for stem in stems for suffix in ("png", "pdf")]
    write_record(folder / _INDEX, {"files": files}, sync=False)

    pictures, notes = [], []
    for plan, stem in zip(chosen, stems, strict=True):
        title = " \N{MIDDLE DOT} ".join(plan.names)
        try:
            figure = plan.draw(title=title)
        except (InputError, ValueError) as error:
            notes.append(f"the figure {stem} was not drawn: {error}")
            continue
        pictures.append(Picture(plan.kind, title, save_figure(figure, folder / stem)[0]))
    return pictures, notes
