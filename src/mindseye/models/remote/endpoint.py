"""Where a server is, with its credentials kept apart from all that is stored or shown."""

import base64
import os
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import httpx2

from mindseye.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
HIDDEN = "[hidden]"
# A shorter credential, such as the customary "EMPTY", is also an ordinary word or a part of one.
_DISTINCTIVE_LENGTH = 12
_MAX_QUOTE_LENGTH = 400


class Endpoint:
    def __init__(self, base_url: str | None) -> None:
        if base_url is None:
            base_url = os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        parts = urlsplit(_checked(base_url.strip()))
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}"
        """Safe to store and to show."""
        self.query = dict(parse_qsl(parts.query))
        self.key = _read_key(required=self.url == OPENAI_URL)
        self.headers: dict[str, str] = {}
        secrets = [self.key, *self.query.values()]
        if parts.username or parts.password:
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            login = base64.b64encode(f"{user}:{password}".encode()).decode()
            self.headers["Authorization"] = f"Basic {login}"
            secrets += [user, password, login]
        forms = {form for secret in secrets if secret for form in (secret, quote(secret, safe=""))}
        self._secrets = sorted(forms, key=len, reverse=True)

    def hide_keys(self, text: str) -> str:
        for secret in self._secrets:
            if len(secret) >= _DISTINCTIVE_LENGTH:
                text = text.replace(secret, HIDDEN)
        return text

    def quote(self, complaint: str) -> str:
        """A server's words as one short, printable line with no credential, even a half-masked one."""
        text = re.sub(r"\bsk-[\w*.-]{6,}", HIDDEN, self.hide_keys(complaint))
        for secret in self._secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
        line = " ".join(text.split())
        printable = "".join(filter(str.isprintable, line[:_MAX_QUOTE_LENGTH]))
        return printable + "..." * (len(line) > _MAX_QUOTE_LENGTH)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and httpx2.URL(url).host and parts.port != 0:
            return url
    except (ValueError, httpx2.InvalidURL):
        pass
    # The address is not repeated, since a password in a malformed one cannot be found and hidden.
    raise InputError(
        "--base-url (or OPENAI_BASE_URL) is not a web address. Write it like http://localhost:8000/v1, "
        "and percent-encode any password in it."
    )


def _read_key(*, required: bool) -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if required and not key:
        raise InputError("OpenAI needs a key. Set OPENAI_API_KEY, or give --base-url for another server.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY holds a line break or a character that no key has. Copy it again.")
    return key
