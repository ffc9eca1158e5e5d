"""Turn any supported input into train, validation and test files, split by developer, with images embedded."""

from apprating.building.listings import ListingsBuilder
from apprating.building.scripts import builder_parser, curation, save_and_report
from apprating.commands.options import read_options
from apprating.training.recipe import run_script


def main() -> None:
    args = builder_parser(__doc__).parse_args()
    save_and_report(ListingsBuilder(args.inputs, read_options(args), curation(args)), args)


if __name__ == "__main__":
    run_script(main)
