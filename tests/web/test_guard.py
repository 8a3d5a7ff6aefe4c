"""Who gets in. Other computers are played in this process, with no network."""

import asyncio
import socket
import stat

import httpx
import pytest

from rig.study.safety.backup import back_up
from rig.web.access import Access, Role
from rig.web.app import create_app
from rig.web.sections import NAVIGATION
from tests.kit import TravellingClock, make_study
from tests.web.served import served

TABLET = ("192.0.2.7", 50000)
NOTE = {"text": "Watered"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("shared") / "study"
    with make_study(root, TravellingClock()) as study, served(study, "0.0.0.0") as site:
        yield site


def by_name(site, role=None):
    """A browser that reaches the station by the computer's name, and has opened a link."""
    headers = {"Host": f"{socket.gethostname()}.local", "Connection": "close"}
    http = httpx.Client(base_url=site.url, headers=headers, timeout=60, trust_env=False)
    if role:
        http.get("/", params={"key": site.access.keys[role]})
    return http


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "localhost@rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_cannot_press(site, headers):
    response = site.http.post("/api/trigger", headers=headers)
    assert (response.status_code, response.json()["status"]) == (403, 403)
    assert site.console.view().presses == 0


def test_another_site_cannot_read_or_frame_but_may_link(site):
    assert site.http.get("/api/captures", headers={"Host": "rebound.example"}).status_code == 403
    assert site.http.get("/api/captures", headers={"Origin": "null"}).status_code == 403
    page = site.http.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert site.http.get("/docs").status_code == 404


def test_a_station_on_loopback_has_no_links(site):
    assert site.http.get("/api/access").json() == {}
    assert by_name(site).get("/").status_code == 403


def test_the_kiosk_needs_no_link_and_everyone_else_does(shared):
    assert shared.http.post("/api/corrections/note", json=NOTE).status_code == 200
    for path in ("/", "/?key=wrong", "/?key=æ", "/api/status", "/api/events", "/openapi.json"):
        assert by_name(shared).get(path).status_code == 401


def test_another_computer_cannot_pass_for_the_kiosk(shared):
    async def ask():
        transport = httpx.ASGITransport(create_app(shared.behind), client=TABLET)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as tablet:
            return await tablet.get("/api/status", headers={"X-Forwarded-For": "127.0.0.1"})

    assert asyncio.run(ask()).status_code == 401


def test_a_link_leaves_the_address_bar_for_a_cookie(shared):
    tablet, key = by_name(shared), shared.access.keys[Role.CONTROL]
    opened = tablet.get("/", params={"key": key})
    assert (opened.status_code, opened.headers["location"]) == (303, "/")
    assert "HttpOnly" in opened.headers["set-cookie"]
    assert tablet.post("/api/corrections/note", json=NOTE).status_code == 200
    assert tablet.get("/access").text.count("QR code") == 2
    script = by_name(shared).get("/api/status", headers={"Authorization": f"Bearer {key}"})
    assert script.status_code == 200


def test_only_a_bearer_header_stands_in_for_the_cookie(shared):
    key = shared.access.keys[Role.CONTROL]
    script, browser = by_name(shared), by_name(shared, Role.CONTROL)
    assert script.get("/api/status", headers={"Authorization": f"bearer {key}"}).status_code == 200
    assert browser.get("/api/status", headers={"Authorization": "Basic eDp5"}).status_code == 200


def test_a_visitor_without_the_link_is_not_sent_in_a_circle(shared):
    page = by_name(shared).get("/", headers={"Accept": "text/html"}).text
    assert "You need the link" in page
    assert 'href="/"' not in page


def test_the_read_only_link_changes_nothing_and_shows_no_secret(shared):
    office, secret = by_name(shared, Role.READ_ONLY), shared.access.keys[Role.CONTROL]
    for path, methods in office.get("/openapi.json").json()["paths"].items():
        for method in set(methods) - {"get"}:
            assert office.request(method, path).status_code == 403, path
    pages = [path for entries in NAVIGATION.values() for path, _, _ in entries]
    for path in (*pages, "/api/access"):
        response = office.get(path)
        assert response.status_code == (403 if path.endswith("/access") else 200)
        assert secret not in response.text


def test_links_outlast_a_restart_and_stay_out_of_backups(shared, tmp_path):
    access, root = shared.access, shared.study.root
    assert Access(root, access.address).keys == access.keys
    back_up(shared.study, tmp_path / "backup")
    secret = access.keys[Role.CONTROL].encode()
    files = (file for folder in (root, tmp_path) for file in folder.rglob("*") if file.is_file())
    (holder,) = (f for f in files if "rig.db" not in f.name and secret in f.read_bytes())
    assert holder.parent == root / ".locks"
    assert stat.S_IMODE(holder.stat().st_mode) == 0o600


def test_renewing_shuts_out_the_old_links_even_mid_stream(shared):
    office, tablet, other = (by_name(shared, r) for r in ("read_only", "control", "control"))
    with office.stream("GET", "/api/events") as stream:
        assert tablet.post("/api/access/renew").status_code == 200
        assert b"event: status" in stream.read()  # and then it ends
    codes = [http.get("/api/status").status_code for http in (office, other, tablet)]
    assert codes == [401, 401, 200]
