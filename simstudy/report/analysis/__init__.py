"""One analysis for the terminal, as a page, as JSON, and as the files of a manuscript."""
