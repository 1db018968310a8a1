"""The verdict: how many dimensions matter, with a probability for each count. See docs/verdict.md."""

from simstudy.retention.major.rule import Major

__all__ = ["Major"]
