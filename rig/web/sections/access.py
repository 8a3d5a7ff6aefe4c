"""Showing and renewing the secret links, to those who hold the stronger one."""

import segno
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from markupsafe import Markup

from rig.base.errors import BadInput
from rig.web.access import Role
from rig.web.dependencies import TheSite
from rig.web.guard import remember_key
from rig.web.rendering import Render


async def _in_control(request: Request) -> None:
    if request.state.role is not Role.CONTROL:
        raise HTTPException(403, "A read-only link does not show the links. Ask at the rig.")


router = APIRouter(tags=["access"], dependencies=[Depends(_in_control)])


@router.get("/access", include_in_schema=False)
def access_page(render: Render, site: TheSite) -> Response:
    links = site.access.links()
    codes = {
        role: Markup(segno.make(link).svg_inline(omitsize=True, light="#fff", title="QR code"))
        for role, link in links.items()
    }
    return render("access.html", links=links, codes=codes)


@router.get("/api/access")
def links(site: TheSite) -> dict[Role, str]:
    """The two links; none while the station listens on loopback only."""
    return site.access.links()


@router.post("/api/access/renew")
def renew(site: TheSite, response: Response) -> dict[Role, str]:
    """Make new links. Everyone but the caller is shut out until they have one."""
    access = site.access
    if not access.address.shared:
        raise BadInput("This station has no links. Start it with `rig serve --host 0.0.0.0`.")
    access.renew()
    site.feed.end_streams()
    remember_key(response, access, access.keys[Role.CONTROL])
    return access.links()
