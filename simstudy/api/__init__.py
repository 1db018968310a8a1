"""The Python functions, which `simstudy` itself offers by name."""
