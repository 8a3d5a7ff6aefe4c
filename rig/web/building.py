"""Making request bodies and routes of the API's methods, so that each field is written once."""

from collections.abc import Callable
from datetime import date
from enum import EnumType
from typing import Any

from fastapi import APIRouter
from pydantic import Field, create_model

from rig.api.parameters import Parameter, parameters_of
from rig.api.records import Entry
from rig.web.dependencies import Boxes, Photos, RequestBody, TheStudy, signer

LISTS = {"boxes": Boxes, "photos": Photos}


def body_for(work: Callable[..., object], *, without: tuple[str, ...] = ()) -> type[RequestBody]:
    fields: dict[str, Any] = {
        p.name: _field(p) for p in parameters_of(work) if p.name not in without
    }
    return create_model(work.__name__.title().replace("_", ""), __base__=RequestBody, **fields)


def add_correction(router: APIRouter, path: str, work: Callable[..., Entry | None]) -> None:
    def correct(study: TheStudy, body: Any) -> Entry | None:
        return work(study, **dict(body) | {"who": signer(study, body.who)})

    correct.__annotations__["body"] = body_for(work)
    router.post(path, name=work.__name__, description=work.__doc__)(correct)


def _field(each: Parameter) -> tuple[object, object]:
    if each.name == "who":
        return str, Field("", description="Default: today's operator.")
    exact = (kind for kind in each.kinds if kind is date or isinstance(kind, EnumType))
    kind: Any = LISTS.get(each.name) or next(exact, str if str in each.kinds else each.kinds[0])
    optional = kind | None if each.default is None else kind
    return optional, Field(each.default, description=each.about.text)
