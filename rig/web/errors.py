"""The one shape of every refusal: problem details (RFC 9457)."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from http import HTTPStatus

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rig.base.errors import OWN_ERROR, BadInput, NotFound, RigError
from rig.protocol.problems import Fault, Problem

MEDIA_TYPE = "application/problem+json"


class Unavailable(Fault):
    """The study cannot be opened. The console keeps trying."""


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
            causes = (f"{_field(cause['loc'])}: {cause['msg']}." for cause in error.errors()[:5])
            return refusal(422, " ".join(causes))
        case ClientDisconnect():
            return refusal(400, "The upload was cut off. Send it again.")
        case HTTPException(status_code=404):
            return refusal(404, "There is nothing at this address. Check it.")
        case HTTPException():
            return refusal(error.status_code, error.detail)
    return refusal(500, OWN_ERROR)


def _field(location: Sequence[str | int]) -> str:
    return [part for part in location if isinstance(part, str)][-1]
