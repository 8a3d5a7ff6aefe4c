"""The sockets that the console listens on, and the names by which it is reached."""

import errno
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from ipaddress import ip_address

import ifaddr

from rig.base.errors import BadInput, RigError

LOOPBACK = "127.0.0.1"


class PortInUse(RigError):
    """Another program listens there."""


@dataclass(frozen=True)
class Address:
    host: str  # as the user gave it
    ip: str
    port: int

    @property
    def shared(self) -> bool:
        """Whether other computers can connect."""
        return not is_loopback(self.ip)

    @property
    def url(self) -> str:
        """For a browser on this computer."""
        return self._url(LOOPBACK if self.shared else self.ip)

    def network_url(self) -> str:
        if not ip_address(self.ip).is_unspecified:
            return self._url(self.host)
        own = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
        outward = (ip for ip in own if isinstance(ip, str) and not is_loopback(ip))
        return self._url(next(outward, f"{socket.gethostname()}.local"))

    def names(self) -> set[str]:
        """Besides loopback, and the address at which a connection arrives."""
        own = socket.gethostname().lower()
        return {self.host.lower(), *((own, f"{own}.local") if self.shared else ())}

    def _url(self, name: str) -> str:
        return f"http://{f'[{name}]' if ':' in name else name}:{self.port}/"


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


@dataclass(frozen=True)
class Listener:
    address: Address
    sockets: list[socket.socket]


@contextmanager
def listening(host: str, port: int) -> Iterator[Listener]:
    """Port 0 picks a free one. A shared console also listens on loopback, for the kiosk."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(_listen(host, port))]
        address = Address(host, *sockets[0].getsockname()[:2])
        if address.shared and address.ip != "0.0.0.0":
            sockets.append(stack.enter_context(_listen(LOOPBACK, address.port)))
        yield Listener(address, sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        server = socket.create_server((host, port), family=family)
    except (OSError, TypeError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise PortInUse(
                f"Port {port} is in use. Stop the program that has it, or pick another with --port."
            ) from None
        raise BadInput(
            f"Cannot listen on {host!r}, port {port}. Use {LOOPBACK}, 0.0.0.0 or an address of "
            "this computer, and a port above 1023."
        ) from error
    # Connections inherit this. Without it, a verdict can wait 40 ms for the last event's ACK.
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return server
