"""A study on disk: its manifest, its blocks of rows, and merging."""
