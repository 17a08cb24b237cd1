"""Fetching an image that the data names by URL, once the user has allowed that."""

import http.client
import time
import urllib.request

from mindseye.errors import InputError

MAX_DOWNLOAD_MIB = 100
TIMEOUT_SECONDS = 60


def download(url: str) -> bytes:
    request = urllib.request.Request(url.replace(" ", "%20"), headers={"User-Agent": "mindseye"})
    deadline = time.monotonic() + TIMEOUT_SECONDS
    content = bytearray()
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            while chunk := response.read1(2**20):
                content += chunk
                if len(content) > MAX_DOWNLOAD_MIB * 2**20:
                    raise ValueError(f"it is over the limit of {MAX_DOWNLOAD_MIB} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it took over {TIMEOUT_SECONDS} seconds")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(
            f"cannot download {url[:300]!r} ({error}). Check the URL, or save the image."
        ) from error
    return bytes(content)
