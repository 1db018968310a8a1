"""Tests on the values that tell items and responses from other things."""
