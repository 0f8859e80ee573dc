"""Pure functions from results to HoloViews plots, shared by pages, notebooks, reports and print."""

from factorscope.exports import lazy_exports

_HOMES = {
    "alignment_plot": "sampling",
    "alpha_plot": "alpha_curve",
    "comparison_plot": "theme_tables",
    "comparison_table": "speaker_tables",
    "confusion_plot": "confusion",
    "corpus_plot": "corpus",
    "det_plot": "det_curves",
    "efr_plot": "efr_stages",
    "errors_plot": "lessons.call_trace",
    "first_two": "efr_stages",
    "histogram_plot": "thresholds",
    "ladder_of": "thresholds",
    "learning_plot": "learning",
    "measures_plot": "det_curves",
    "operating_plot": "thresholds",
    "paired_table": "theme_seeds",
    "paper_table": "speaker_tables",
    "prior_map_plot": "prior_map",
    "probabilities_plot": "transcripts",
    "reliability_plot": "learning",
    "save_plot": "saving",
    "scores_table": "speaker_tables",
    "seeds_table": "theme_seeds",
    "simplex_plot": "simplex",
    "surface_plot": "sampling",
    "systems_plot": "theme_tables",
    "systems_table": "speaker_tables",
    "table_plot": "theme_tables",
    "to_frame": "notes",
    "top_words_plot": "top_words",
    "word_error_plot": "word_errors",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
