"""The files that ship inside the package."""

from pathlib import Path

SHIPPED_RATER = Path(__file__).parent / "weights" / "rater"
SHIPPED_EXPLAINER = Path(__file__).parent / "weights" / "explainer"
EXAMPLE_LISTINGS = Path(__file__).parent / "examples" / "listings.jsonl"
