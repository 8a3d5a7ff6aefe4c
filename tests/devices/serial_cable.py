"""The far end of a serial cable: a pty behind a fixed name, as udev gives a real device."""

import os
import select
import tty


class Cable:
    def __init__(self, folder):
        self._link = folder / "port"
        self.port = str(self._link)
        self.fd = None
        self._heard = b""

    def __enter__(self):
        self.plug()
        return self

    def __exit__(self, *_):
        if self.fd is not None:
            self.unplug()

    def plug(self):
        self.fd, self.host_fd = os.openpty()
        tty.setraw(self.host_fd)
        self._heard = b""
        self._link.symlink_to(os.ttyname(self.host_fd))

    def unplug(self):
        self._link.unlink()
        os.close(self.fd)
        os.close(self.host_fd)
        self.fd = None

    def send(self, data):
        while data:
            data = data[os.write(self.fd, data) :]

    def heard(self):
        """The lines that the host has sent since plugging in."""
        while select.select([self.fd], [], [], 0)[0]:
            self._heard += os.read(self.fd, 4096)
        return self._heard.decode().split("\n")[:-1]
