"""The `simstudy` command: parsing and printing only. Commands import the package late, for a quick --help."""
