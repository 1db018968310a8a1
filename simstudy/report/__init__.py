"""Stored rows and analyses as tables, comparisons, plots and pages."""
