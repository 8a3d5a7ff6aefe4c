"""The one shape of every refusal: problem details (RFC 9457)."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rig.api.console import Unavailable
from rig.api.records import Fault, Problem
from rig.base.errors import OWN_ERROR, BadInput, NotFound, RigError

MEDIA_TYPE = "application/problem+json"
# By the start of pydantic's name for the error, the first that fits. Its context fills the braces.
FIELD_RULES = {
    "missing": "is missing",
    "extra_forbidden": "is not known here",
    "int_": "must be a whole number",
    "float_": "must be a number",
    "finite_number": "must be a number",
    "bool_": "must be true or false",
    "date_": "must be a day, such as 2026-03-02",
    "greater_than_equal": "must be {ge} or more",
    "greater_than": "must be more than {gt}",
    "less_than_equal": "must be {le} or less",
    "less_than": "must be less than {lt}",
    "enum": "must be {expected}",
    "literal_error": "must be {expected}",
    "string_too_long": "must be {max_length} characters or fewer",
    "string_too_short": "is too short",
    "string_type": "must be text",
    "too_long": "must list {max_length} or fewer",
    "too_short": "must list at least {min_length}",
    "json_invalid": "must be JSON",
    "": "is not in a form that the station can read",
}


@dataclass(frozen=True)
class ProblemDetails:
    type: str
    title: str
    status: int
    detail: str  # cause and remedy, for a person
    problems: list[Problem]  # with stable codes, where the station has them

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        return Response(json.dumps(asdict(self)), self.status, headers, MEDIA_TYPE)


def refusal(status: int, detail: str, problems: Sequence[Problem] = ()) -> ProblemDetails:
    return ProblemDetails("about:blank", HTTPStatus(status).phrase, status, detail, list(problems))


def explain(error: Exception) -> ProblemDetails:
    match error:
        case Unavailable():
            return refusal(503, str(error), error.problems)
        case Fault():
            return refusal(409, str(error), error.problems)
        case NotFound():
            return refusal(404, str(error))
        case BadInput():
            return refusal(400, str(error))
        case RigError():
            return refusal(409, str(error))
        case RequestValidationError():
            causes = dict.fromkeys(map(_in_plain_words, error.errors()[:5]))
            return refusal(422, f"{' '.join(causes)} Put that right, and try again.")
        case ClientDisconnect():
            return refusal(400, "The upload was cut off. Send it again.")
        case HTTPException(status_code=404):
            return refusal(404, "There is nothing at this address. Check it.")
        case HTTPException(status_code=405):
            return refusal(405, "This address does not take that kind of request. Check it.")
        case HTTPException():
            return refusal(error.status_code, error.detail)
    return refusal(500, OWN_ERROR)


def _in_plain_words(cause: Mapping[str, Any]) -> str:
    """A page swaps the quoted name for the label of its field."""
    _, *names = (part for part in cause["loc"] if isinstance(part, str))
    rule = next(rule for kind, rule in FIELD_RULES.items() if cause["type"].startswith(kind))
    subject = f"“{names[-1]}”" if names else "The request"
    return f"{subject} {rule.format_map(cause.get('ctx', {}))}."
