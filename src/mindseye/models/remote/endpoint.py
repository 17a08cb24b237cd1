"""Where a server is, with its credentials kept apart from all that is stored or shown."""

import base64
import os
import re
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

import httpx2
import openai

from mindseye.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
KEY_VARIABLE = "OPENAI_API_KEY"
HIDDEN = "[hidden]"
_OWN_KEY = (
    f"{KEY_VARIABLE} goes to one server of a command only. Name the variable that holds this one's key "
    "with --api-key-env, --fallback-api-key-env, --judge-api-key-env or --generator-api-key-env "
    "(in a study, api_key_env)."
)
# A shorter credential, such as the customary "EMPTY", is also an ordinary word or a part of one.
_DISTINCTIVE_LENGTH = 12
_MAX_QUOTE_LENGTH = 400


class Endpoint:
    """`key_variable` names the environment variable that holds the key. The empty name means no key."""

    def __init__(self, base_url: str | None, key_variable: str | None = None) -> None:
        parts = _parts(base_url)
        self.url = address_of(base_url)
        """Safe to store and to show."""
        self.query = dict(parse_qsl(parts.query))
        variable = KEY_VARIABLE if key_variable is None else key_variable
        self.key = _read_key(variable)
        if key_variable and not self.key:
            # What does not look like a variable's name may be the key itself.
            named = f" {variable}" if variable.isupper() else ""
            raise InputError(
                f"The variable{named} for the key of {self.url} is not set. Give its name, not the key."
            )
        self.key_advice = f"Set {variable} to a key that this server accepts." if variable else _OWN_KEY
        if self.url == OPENAI_URL and not self.key:
            advice = "Set OPENAI_API_KEY, or give --base-url for another server."
            raise InputError(f"OpenAI needs a key. {advice if variable else self.key_advice}")
        self.headers = {} if variable == KEY_VARIABLE else _without_ambient_headers(self.key)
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


def address_of(base_url: str | None) -> str:
    """Without credentials, and the same however it was written."""
    parts = _parts(base_url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}"


def _parts(base_url: str | None) -> SplitResult:
    url = (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL if base_url is None else base_url).strip()
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and httpx2.URL(url).host and parts.port != 0:
            return parts
    except (ValueError, httpx2.InvalidURL):
        pass
    # The address is not repeated, since a password in a malformed one cannot be found and hidden.
    raise InputError(
        "--base-url (or OPENAI_BASE_URL) is not a web address. Write it like http://localhost:8000/v1, "
        "and percent-encode any password in it."
    )


def _read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break or a character that no key has. Copy it again.")
    return key


def _without_ambient_headers(key: str) -> dict[str, Any]:
    """The SDK adds headers from its other variables. They go only where OPENAI_API_KEY goes."""
    custom = re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.MULTILINE)
    names = [name for name in custom if name.lower() != "authorization"]
    left_out = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.omit)
    return {**left_out, "Authorization": f"Bearer {key or 'none'}"}
