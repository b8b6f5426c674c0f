"""Fetching STRING once into the user's cache."""

import gzip
import os
import sys
import zlib
from pathlib import Path

import platformdirs
import requests
from requests import exceptions
from requests.adapters import HTTPAdapter, Retry

from netpen.errors import InputError
from netpen.files import replacing
from netpen.io import limits

VERSION = "v12.0"
URL = "https://stringdb-downloads.org/download"
_TIMEOUT_SECONDS = 60
_BUSY = (429, 500, 502, 503, 504)
_RETRIES = 3
_PAUSE_SECONDS = 0.5


def fetch_string(species: int = 9606) -> tuple[Path, Path]:
    """The cached links and info files of a species, which are downloaded if they are absent.

    NETPEN_CACHE moves the cache, and NETPEN_STRING_URL names a mirror.
    """
    return _fetch("links", species), _fetch("info", species)


def _fetch(kind: str, species: int) -> Path:
    name = f"{species}.protein.{kind}.{VERSION}.txt.gz"
    cache = Path(os.environ.get("NETPEN_CACHE") or platformdirs.user_cache_dir("netpen"))
    if (cache / name).is_file():
        return cache / name
    url = f"{os.environ.get('NETPEN_STRING_URL', URL).rstrip('/')}/protein.{kind}.{VERSION}/{name}"
    print(f"Downloading {url} into {cache}, once.", file=sys.stderr)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with replacing(cache / name) as draft:
            _download_whole(url, draft)
        return cache / name
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(
            f"STRING could not be downloaded from {url}: {_cause(error)}. Nothing of it was "
            "cached. Try again, or download the links and info files by hand and give the links "
            "file as `network`."
        ) from None


def _download_whole(url: str, draft: Path) -> None:
    """STRING lists no hashes, but gzip has its own."""
    retry = Retry(
        _RETRIES, connect=0, read=0, other=0, status_forcelist=_BUSY, raise_on_status=False
    )
    with requests.Session() as session, draft.open("wb") as file:
        # A server may ask for a wait of hours, so the pauses are our own.
        paused = retry.new(backoff_factor=_PAUSE_SECONDS, respect_retry_after_header=False)
        session.mount(url, HTTPAdapter(max_retries=paused))
        response = session.get(url, stream=True, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        for chunk in response.iter_content(2**20):
            limits.refuse_past(limits.MAX_TEXT_BYTES, file.tell(), "bytes")
            file.write(chunk)
    with gzip.open(draft) as unpacked:
        if b"protein" not in unpacked.readline(1000):
            raise ValueError("the server sent something other than a STRING table")
        while unpacked.read(2**24):
            limits.refuse_past(limits.MAX_TEXT_BYTES, unpacked.tell(), "bytes once unpacked")


def _cause(error: Exception) -> str:
    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        status = error.response.status_code
        advice = " (is `species` a taxon id?)" * (status == 404)
        return f"the server answered HTTP {status}{advice}"
    if isinstance(error, exceptions.SSLError):
        return (
            "the server's certificate could not be verified. Behind a proxy that inspects "
            "traffic, set REQUESTS_CA_BUNDLE to your institute's certificates"
        )
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return "there is no connection to the server"
    if isinstance(error, exceptions.ChunkedEncodingError | EOFError):
        return "the transfer broke off"
    if isinstance(error, gzip.BadGzipFile | zlib.error):
        return "what arrived is not a whole gzip file"
    return str(error).rstrip(".")
