"""Preference pairs for DPO, mined from the SFT model's mistakes."""

import collections
from collections.abc import Iterator
from typing import Any

import datasets
from transformers import set_seed

from apprating.building.base import MESSAGES, Builder
from apprating.building.metadata2crd import embedded
from apprating.data.loader import batched
from apprating.explain.chat import Sampling, open_chat
from apprating.explain.mining import mine

ROWS_AT_ONCE = 128


class PreferencesBuilder(Builder):
    features = datasets.Features(
        images=datasets.List(datasets.Image()), prompt=MESSAGES, chosen=MESSAGES, rejected=MESSAGES
    )

    def __init__(
        self, corpus: datasets.Dataset, model: str, judge: str | None, sampling: Sampling, **kwargs: Any
    ) -> None:
        self.corpus, self.sampling = corpus, sampling
        self.model, self.judge = open_chat(model), open_chat(judge) if judge else None
        self.tally: collections.Counter[str] = collections.Counter()
        super().__init__(**kwargs)

    def split_names(self) -> list[str]:
        return ["train"]

    def rows(self, split: str) -> Iterator[dict[str, Any]]:
        set_seed(0)
        for rows in batched(self.corpus, ROWS_AT_ONCE):
            for pair in mine(rows, self.model, self.judge, self.sampling, self.tally):
                yield {**pair, "images": list(map(embedded, pair["images"]))}
