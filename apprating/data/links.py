"""Store links and app ids."""

import re
from urllib.parse import parse_qs, quote, urlsplit

from apprating.data.items import Link

_PACKAGE = re.compile(r"[A-Za-z]\w*(\.\w+)+", re.ASCII)
_APPLE_PATH = re.compile(r"(?:/([a-z]{2}))?/app(?:/[^/]*)?/id(\d+)/?", re.ASCII | re.IGNORECASE)
_STORE_HOST = re.compile(r"(www\.)?(apps\.apple|itunes\.apple|play\.google)\.com/", re.IGNORECASE)


def parse_link(text: str) -> Link | None:
    """The app that a store URL, an Apple id or a Play package name stands for."""
    text = text.strip().strip("\"'<>")
    if apple_id := re.fullmatch(r"(?:id)?(\d{6,12})", text, re.ASCII | re.IGNORECASE):
        return Link("app_store", apple_id[1])
    if _PACKAGE.fullmatch(text):
        return Link("google_play", text)
    try:
        url = urlsplit(f"https://{text}" if _STORE_HOST.match(text) else text)
    except ValueError:
        return None
    host = (url.hostname or "").removeprefix("www.")
    if host in ("apps.apple.com", "itunes.apple.com") and (path := _APPLE_PATH.fullmatch(url.path)):
        return Link("app_store", path[2], path[1] and path[1].lower())
    if (host, url.path.rstrip("/")) == ("play.google.com", "/store/apps/details") or url.scheme == "market":
        query = parse_qs(url.query)
        package, country = query.get("id", [""])[0], query.get("gl", [""])[0].lower()
        if _PACKAGE.fullmatch(package):
            return Link("google_play", package, country if re.fullmatch("[a-z]{2}", country) else None)
    return None


def store_url(store: str | None, app_id: str | None, country: str | None) -> str | None:
    """Built from the id, never copied from a crawl, so that it can only lead to a store."""
    link = parse_link(app_id or "")
    if link is None or link.store != store:
        return None
    if store == "app_store":
        return f"https://apps.apple.com/{quote(country or 'us', safe='')}/app/id{link.app_id}"
    return f"https://play.google.com/store/apps/details?id={link.app_id}&gl={quote(country or 'us', safe='')}"
