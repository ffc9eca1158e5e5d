"""The benchmark's input: real descriptions, each with an icon and five distinct 1080x1920 screenshots."""

import io
import json
import random
from pathlib import Path

import pyarrow.parquet
from PIL import Image

SCREENSHOTS = 5


def write_workload(descriptions: Path, phone: Path, apps: int, folder: Path) -> Path:
    """Every image is a different crop, so that none can be encoded once for several apps."""
    chance = random.Random(0)
    columns = ["app_id", "name", "genre", "description", "rating"]
    listings = chance.sample(pyarrow.parquet.read_table(descriptions, columns=columns).to_pylist(), apps)
    sources = pyarrow.parquet.read_table(phone, columns=["icon", "screenshots"]).to_pylist()
    shots = [shot for source in sources for shot in source["screenshots"]]

    def save(source: dict, size: tuple[int, int], name: str) -> str:
        image = Image.open(io.BytesIO(source["bytes"])).convert("RGB")
        left, top, right, bottom = (chance.uniform(0, 0.08) for _ in range(4))
        box = (left * image.width, top * image.height, (1 - right) * image.width, (1 - bottom) * image.height)
        image.resize(size, box=box).save(folder / name, quality=90)
        return name

    for index, listing in enumerate(listings):
        listing["icon"] = save(chance.choice(sources)["icon"], (512, 512), f"{index}.png")
        listing["screenshots"] = [
            save(chance.choice(shots), (1080, 1920), f"{index}-{n}.jpg") for n in range(SCREENSHOTS)
        ]
    (folder / "listings.jsonl").write_text("".join(f"{json.dumps(listing)}\n" for listing in listings))
    return folder / "listings.jsonl"
