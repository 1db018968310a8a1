"""The configs that `simstudy init` writes."""
