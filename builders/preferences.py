"""Mine preference pairs for DPO: sample the SFT model over its own corpus, and keep its mistakes."""

from datasets import concatenate_datasets

from apprating.building.preferences import PreferencesBuilder
from apprating.building.scripts import builder_parser, save_and_report
from apprating.explain.chat import Sampling
from apprating.training.recipe import run_script
from apprating.training.vlm import load_training_rows


def main() -> None:
    parser = builder_parser(__doc__, reads_listings=False)
    add = parser.add_argument
    add("--model", default="runs/sft", metavar="NAME_DIR_OR_URL", help="the SFT model (default: %(default)s)")
    add("--judge", metavar="NAME_DIR_OR_URL", help="scores samples from 0 to 5 (default: compare the verdicts)")
    add("--samples", type=int, default=3, metavar="N", help="for each conversation (default: %(default)s)")
    add("--max-tokens", type=int, default=128, metavar="N", help="for each sample (default: %(default)s)")
    add("--max-examples", type=int, metavar="N", help="mine a random sample of each input")
    args = parser.parse_args()

    columns, made_by = ["images", "prompt", "completion"], "python builders/metadata2crd.py LISTINGS --out DIR"
    corpus = concatenate_datasets(
        [load_training_rows(name, columns, args.max_examples, made_by) for name in args.inputs]
    )
    builder = PreferencesBuilder(corpus, args.model, args.judge, Sampling(args.max_tokens, 1.0, args.samples))
    save_and_report(builder, args, lambda: {"conversations": len(corpus), "distinct_samples": builder.tally})


if __name__ == "__main__":
    run_script(main)
