"""Where `simstudy smooth` finds its sentence."""

from simstudy.report.analysis.matrix_sentences import smoothing_line

__all__ = ["smoothing_line"]
