"""Uploading a folder as a repository."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx

from apprating.errors import InputError
from apprating.terminal import say


class Repository(NamedTuple):
    id: str
    type: str
    # Fills an empty folder with the repository's files.
    write: Callable[[Path], None]
    sdk: str | None = None


def require_token(token: str | None = None) -> None:
    if not (token or get_token()):
        raise InputError("no Hugging Face token: run `hf auth login`, or set HF_TOKEN to a token that may write")


def upload(repository: Repository, folder: Path, public: bool, token: str | None = None) -> None:
    """The Hub's client leaves out unchanged files, and makes no commit when nothing differs."""
    api = HfApi(token=token)
    try:
        api.create_repo(
            repository.id, private=not public, exist_ok=True, space_sdk=repository.sdk, repo_type=repository.type
        )
        # An existing repository keeps its visibility, whatever is asked for above.
        if not public and api.repo_info(repository.id, repo_type=repository.type).private is False:
            raise InputError(f"{repository.id} already exists and is public: pass --public, or make it private first")
        stale = ["*.py", "*.whl", "*.parquet"]
        api.upload_folder(repo_id=repository.id, folder_path=folder, delete_patterns=stale, repo_type=repository.type)
    except HfHubHTTPError as error:
        status = error.response.status_code
        advice = "; check that your token may write there" if status in (401, 403) else ""
        raise InputError(
            f"the Hub refused {repository.id} (HTTP {status}: {error.server_message or 'no reason given'}){advice}"
        ) from None
    except httpx.TransportError as error:
        raise InputError(f"the Hub could not be reached to upload {repository.id} ({type(error).__name__})") from None
    say(f"Published {repository.type} {repository.id}")


def defer_push(args: Any, kind: str) -> Callable[[], None]:
    """Take `--push_to_hub` from the Trainer, which would upload checkpoints and no card. Call the result when done."""
    if not args.push_to_hub:
        return lambda: None
    if "/" not in (args.hub_model_id or ""):
        raise InputError("--push_to_hub needs --hub_model_id ORG/NAME")
    require_token(args.hub_token)
    args.push_to_hub, out = False, Path(args.output_dir)

    def push() -> None:
        from apprating.publishing.repositories import explainer_repository, rater_repository

        if args.should_save:
            repository = {"rater": rater_repository, "explainer": explainer_repository}[kind](args.hub_model_id, out)
            with tempfile.TemporaryDirectory() as folder:
                repository.write(Path(folder))
                upload(repository, Path(folder), public=args.hub_private_repo is False, token=args.hub_token)

    return push
