"""What else users wait for: starting up, large inputs, the report and the Space."""

import itertools
import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support import tiny  # noqa: E402
from support.servers import free_port, running  # noqa: E402

APPRATING = str(Path(sys.executable).with_name("apprating"))
# A child's peak memory starts at its parent's, so the parent must be small.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def read_workload(path: Path) -> list[dict]:
    listings = list(map(json.loads, path.read_text().splitlines()))
    for app in listings:
        app.update(icon=str(path.parent / app["icon"]), screenshots=[str(path.parent / s) for s in app["screenshots"]])
    return listings


def run(*command: object, code: int = 0) -> tuple[float, float]:
    """A whole process's seconds, and its peak gigabytes."""
    launched = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *map(str, command)], capture_output=True)
    status, seconds, kilobytes = map(float, launched.stdout.split())
    if status != code:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return seconds, kilobytes * 1024 / 1e9


def start_up(workload: Path) -> str:
    one = workload.with_name("one.jsonl")
    one.write_text(workload.read_text().splitlines()[0])
    commands = {
        "--help": ((APPRATING, "--help"), 0),
        "a usage error": ((APPRATING, "audit"), 2),
        "importing torch and the model classes": (
            (sys.executable, "-c", "import torch; from transformers import BertModel, SiglipVisionModel"),
            0,
        ),
        "one app, with six images": ((APPRATING, "audit", one, "--out", workload.with_name("one")), 0),
    }
    rounds = [[run(*command, code=code)[0] for command, code in commands.values()] for _ in range(3)]
    return "\n".join(
        f"{name}: {statistics.median(s):.2f} s" for name, s in zip(commands, zip(*rounds, strict=True), strict=True)
    )


def scale(workload: Path) -> str:
    """With a tiny model, so that what is timed is everything but the model."""
    folder = workload.with_name("scale")
    folder.mkdir()
    for seed, split in enumerate(("train", "validation")):
        tiny.write_listings(folder / f"{split}.jsonl", 96, seed)
    tiny.train(tiny.write_backbones(folder), folder, folder / "model")
    lines = []
    for apps in (10_000, 100_000):
        crawl = tiny.write_listings(folder / "crawl.jsonl", apps, seed=9, images=False)
        # One app in eight is rated too low, so that the report has many more leads than a real crawl gives.
        rows = crawl.read_text().splitlines()
        crawl.write_text("\n".join(row.replace('"17+"', '"4+"') if n % 8 == 3 else row for n, row in enumerate(rows)))
        seconds, peak = run(APPRATING, "audit", crawl, "--model", folder / "model", "--out", folder / "out")
        lines.append(f"{apps:,} listings: {seconds:.0f} s, {peak:.2f} GB")
    return "\n".join([*lines, f"their report: {_open_report(folder / 'out')}"])


def report(workload: Path) -> str:
    """As many apps as a report shows in full. They repeat, which the report gains nothing from."""
    crawl, rows = workload.with_name("shown.jsonl"), workload.read_text().splitlines()
    crawl.write_text("\n".join(itertools.islice(itertools.cycle(rows), 200)))
    run(APPRATING, "audit", crawl, "--out", workload.with_name("shown"))
    return f"the report for 200 apps with six images: {_open_report(workload.with_name('shown'))}"


def _open_report(audit: Path) -> str:
    from playwright.sync_api import sync_playwright

    path = audit / "report.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector(".row")
        return f"{path.stat().st_size / 1e6:.1f} MB, opens in {time.perf_counter() - start:.1f} s"


def space(workload: Path) -> str:
    from gradio_client import Client, handle_file

    port, seconds = free_port(), []
    with running([APPRATING, "demo", "--port", port], port, stdout=subprocess.DEVNULL) as url:
        client = Client(url, verbose=False)
        for app in read_workload(workload)[:5]:
            start = time.perf_counter()
            client.predict(
                "", app["name"], app["description"], "", list(map(handle_file, app["screenshots"])), api_name="/rate"
            )
            seconds.append(time.perf_counter() - start)
    return f"the warm Space, one app with five screenshots: {statistics.median(seconds):.2f} s"


PARTS = {"start-up": start_up, "scale": scale, "report": report, "space": space}
