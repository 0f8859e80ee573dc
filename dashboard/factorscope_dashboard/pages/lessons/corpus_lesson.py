"""A lesson on real transcripts. It shares its jobs and its cache with the Themes page."""

from collections.abc import Iterator

from factorscope_dashboard.cards import Answer
from factorscope_dashboard.controls import Control
from factorscope_dashboard.pages.themes.base import ThemePage


class CorpusLesson(ThemePage):
    def sweep_controls(self) -> Iterator[Control]:
        """Less the EFR passes, which the EFR lesson shows side by side."""
        return (control for control in super().sweep_controls() if control.name != "efr_passes")

    def cell_source(self, cell: Answer) -> str:
        """With the sizes that were really used, which a small corpus cuts."""
        used = cell.value.result.used if cell.done else vars(self.settings)
        return self.source(f"{used['gaussians']:g} Gaussians", f"size {used['size']:g}")
