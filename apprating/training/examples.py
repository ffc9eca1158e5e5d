"""Labelled listings, ready for training."""

import dataclasses
import hashlib
import logging
from collections.abc import Sequence

from apprating.data.corrections import Corrections
from apprating.data.items import Failure, Listing, ReadOptions
from apprating.data.loader import load_inputs
from apprating.errors import InputError
from modeling_apprating.declaration import Declaration
from modeling_apprating.images import ImageError, named_images, open_image
from modeling_apprating.schemes import SCHEMES, Rating
from modeling_apprating.sentences import listing_sentences

logger = logging.getLogger(__name__)


@dataclasses.dataclass
class Example:
    file: str
    listing: Listing
    sentences: list[str]
    images: list[bytes]
    declaration: Declaration

    @property
    def target(self) -> Rating | None:
        """The declared rating on a trained ladder. Labels of the other ladders carry over by age band."""
        rating = self.declaration.rating
        if rating is None or (trained := SCHEMES[rating.scheme].derived_from) is None:
            return rating
        return Rating(trained, rating.band)


def load_examples(paths: Sequence[str], corrections: str | None = None) -> list[Example]:
    """Image URLs are left out: `builders/listings.py` downloads them once and embeds them."""
    labels = Corrections(corrections)
    examples = []
    for row in load_inputs(paths, ReadOptions(download=False)):
        if isinstance(row, Failure):
            if row.row is None:
                raise InputError(str(row))
            logger.warning("Skipped %s", row)
            continue
        images = []
        for name, image in named_images(row.listing).items():
            try:
                open_image(image, min_side=1)
                images.append(image["bytes"])
            except ImageError as error:
                logger.warning("%s: image %s was left out: %s", row.origin, name, error)
        sentences = listing_sentences(row.listing)
        if images or (sentences and row.listing["description"]):
            examples.append(Example(row.file, row.listing, sentences, images, labels.declaration(row.listing)))
        else:
            logger.warning("Skipped %s: no description and no usable image", row.origin)
    return examples


def digest(*parts: object) -> str:
    """A short name for some settings and examples, so that a changed run never resumes from an old checkpoint."""
    total = hashlib.sha256()
    for part in parts:
        for item in part if isinstance(part, list) else [part]:
            if isinstance(item, Example):
                total.update(b"".join(item.images))
                item = (item.sentences, item.declaration.rating, item.declaration.descriptors)
            total.update(repr(item).encode(errors="replace"))
    return total.hexdigest()[:12]
