"""Score a trained rater on `test`, once, and write its evaluation.json and its card, README.md, beside it."""

import argparse
import json
from pathlib import Path

from apprating.evaluation.measurement import measure_phone, measure_store
from apprating.publishing.repositories import render_card
from apprating.rater import load_rater
from apprating.training.recipe import run_script
from modeling_apprating.defaults import DEFAULT_FLAG_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, metavar="DIR")
    parser.add_argument("--data", nargs="+", required=True, metavar="DIR", help="one folder of splits for each store")
    parser.add_argument("--phone", type=Path, metavar="FILE", help="apps with screenshots and a `benign` column")
    args = parser.parse_args()

    rater = load_rater(args.model)
    stores = {Path(folder).name: measure_store(rater, folder) for folder in args.data}
    evaluation = {"stores": stores, "phone": args.phone and measure_phone(rater, args.phone)}
    (args.model / "evaluation.json").write_text(json.dumps(evaluation))

    shares = [store["flag_shares"][str(DEFAULT_FLAG_RATE)]["malpractice"] for store in stores.values()]
    measured = {"apps": sum(share["apps"] for share in shares), "flagged": sum(share["count"] for share in shares)}
    config = json.loads((args.model / "config.json").read_text()) | {"measured": measured}
    (args.model / "config.json").write_text(json.dumps(config, indent=2))
    card = render_card("rater", id="ORG/apprating", config=rater.model.config, evaluation=evaluation)
    (args.model / "README.md").write_text(card, encoding="utf-8")


if __name__ == "__main__":
    run_script(main)
