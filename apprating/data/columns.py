"""The Listing's columns, and the names that crawls give them."""

from collections.abc import Iterable

from modeling_apprating.folding import fold

# In order of preference, and compared without case, spaces or punctuation.
ALIASES = {
    "app_id": "trackId packageName appId id package bundleId",
    "store": "store",
    "name": "name trackName title appName app appTitle",
    "developer": "developer artistName sellerName developerName publisher developerId",
    "genre": "primaryGenreName primaryGenre primeGenre genre category",
    "description": "description fullDescription appDescription appDesc longDescription descriptionHTML desc",
    "rating": "contentAdvisoryRating trackContentRating contentRating contRating ageRating declaredRating rating",
    "scheme": "scheme",
    "descriptors": "descriptors advisories contentRatingDescription contentDescriptors",
    "icon": "icon artworkUrl512 artworkUrl100 artworkUrl60 iconUrl",
    "screenshots": "screenshots screenshotUrls ipadScreenshots ipadScreenshotUrls",
    "rating_count": "ratingCount userRatingCount ratings ratingCountTot numberRatings reviews",
    "stars": "stars averageUserRating userRating score rating",
    "installs": "minInstalls minimumInstalls downloadsMin installs downloads",
    "country": "country",
    "teacher_approved": "teacherApproved",
    "kids": "kids madeForKids kidsAgeBand",
    "reviews": "reviews comments userReviews",
    "url": "url trackViewUrl marketUrl appStoreUrl link",
}
COLUMNS = tuple(ALIASES)
CONTENT_COLUMNS = ("description", "icon", "screenshots")

# Columns that only one store's exports have.
STORE_SIGNS = {
    "app_store": "trackId advisories primaryGenre primeGenre ipadScreenshots",
    "google_play": "minInstalls contentRatingDescription descriptionHTML packageName",
}


FOLDED_ALIASES = {column: tuple(map(fold, names.split())) for column, names in ALIASES.items()}
_KNOWN = {alias for aliases in FOLDED_ALIASES.values() for alias in aliases}


def count_known(names: Iterable[object], chosen: Iterable[str] = ()) -> int:
    """How many of these names are column names. The header is the row with the most."""
    return len({fold(str(name)) for name in names if len(str(name)) < 100} & (_KNOWN | set(map(fold, chosen))))


def has_column(names: Iterable[str], column: str, chosen: dict[str, str]) -> bool:
    wanted = (fold(chosen[column]),) if column in chosen else FOLDED_ALIASES[column]
    return any(fold(name) in wanted for name in names)
