"""Errors in the shape that OpenAI's clients expect."""

import re
from typing import Any

from starlette.responses import JSONResponse

from mindseye.errors import InputError, MindseyeError, PromptTooLong, RunStopped

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_RUN_AGAIN = re.compile(r"\b([Rr])un the (?:same )?command(?: to go on| again)?")


def for_a_client(message: str) -> str:
    """A model's errors are worded for a run at the terminal, but a client has no command to run again."""
    return _RUN_AGAIN.sub(lambda found: "Try again" if found[1] == "R" else "try again", message)


class Refusal(MindseyeError):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    @classmethod
    def of(cls, error: MindseyeError) -> "Refusal":
        if isinstance(error, Refusal):
            return error
        if isinstance(error, PromptTooLong):
            return cls(400, "context_length_exceeded", str(error), "messages")
        if isinstance(error, InputError):
            return cls(400, "invalid_request", str(error))
        return cls(503 if isinstance(error, RunStopped) else 502, "model_error", for_a_client(str(error)))

    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    def response(self) -> JSONResponse:
        # A model's failure has had its retries, and a client's would pay for every thought again.
        headers = {
            408: {"connection": "close"},
            429: {"retry-after": "1"},
            502: {"x-should-retry": "false"},
        }.get(self.status)
        return JSONResponse(self.body(), self.status, headers)


FAULT = Refusal(500, "internal_error", "The server failed. Its log has the cause.")
