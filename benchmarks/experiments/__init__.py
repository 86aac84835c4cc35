"""The two papers' comparisons, with small re-implementations of what they compare (docs/experiments.md)."""
