"""A stored study as the text, tables and figures of a manuscript."""
