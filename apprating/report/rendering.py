"""The Jinja environment. Everything that it renders is escaped."""

import base64
import io

import jinja2
from PIL import Image

from apprating.report import wording
from modeling_apprating.schemes import SCHEMES
from modeling_apprating.taxonomy import TITLES

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("apprating.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(wording=wording, SCHEMES=SCHEMES, TITLES=TITLES)
TEMPLATES.filters.update(percent=lambda share: f"{share:.0%}", thousands=lambda count: f"{count:,}")


def asset(name: str) -> str:
    """A style sheet or script of ours, to put inline."""
    return TEMPLATES.loader.get_source(TEMPLATES, name)[0]  # type: ignore[union-attr]


def data_uri(image: Image.Image, quality: int = 65) -> str:
    """Always encoded afresh, so that no byte of an untrusted file reaches a page or a server."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
