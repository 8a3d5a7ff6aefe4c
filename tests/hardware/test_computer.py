"""The systemd unit and the udev rules, through systemd's and udev's own programs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.toolchain

COMPUTER = Path(__file__).parents[2] / "hardware" / "computer"
UNIT = COMPUTER / "seedling-rig.service"
RULES = COMPUTER / "99-seedling-rig.rules"

STILL_IMAGE, PRINTER = (6, 1, 1), (7, 1, 2)
# In namespaces of its own, with a made-up /sys, udev sees and touches no real device.
UDEV_TEST = """
mount --bind "$1/sys" /sys && mount --bind "$1/rules" /etc/udev/rules.d &&
mount -t tmpfs none /run && mount -t tmpfs none /dev && exec udevadm test --action="$2" "$3"
"""


def verify(folder, text):
    installed = Path(sys.executable).with_name("rig")
    (folder / UNIT.name).write_text(text.replace("/opt/seedling-rig/bin/rig", str(installed)))
    result = subprocess.run(
        ["systemd-analyze", "verify", folder / UNIT.name], capture_output=True, text=True
    )
    # A misspelt setting is only printed; the exit status stays 0.
    return result.returncode, [line for line in result.stderr.splitlines() if UNIT.stem in line]


def test_systemd_accepts_the_unit(tmp_path):
    assert verify(tmp_path, UNIT.read_text()) == (0, [])
    assert verify(tmp_path, UNIT.read_text().replace("WatchdogSec", "Watchdog"))[1]


def add_device(sysfs, path, subsystem, uevent, **attributes):
    (sysfs / path).mkdir(parents=True)
    (sysfs / subsystem).mkdir(parents=True, exist_ok=True)
    (sysfs / path / "subsystem").symlink_to(f"/sys/{subsystem}")
    for name, text in {"uevent": uevent, **attributes}.items():
        (sysfs / path / name).write_text(f"{text}\n")


def plug_in(folder, ids, *, tty, action="add", interface=STILL_IMAGE):
    """What udev makes of a USB device, or of its serial port: (properties, log)."""
    vendor, product = ids.split(":")
    path = "devices/usb1/1-1"
    uevent = "DEVTYPE=usb_device\nMAJOR=189\nMINOR=1\nDEVNAME=bus/usb/001/002"
    add_device(folder / "sys", path, "bus/usb", uevent, idVendor=vendor, idProduct=product)
    device = bytes([18, 1]).ljust(18, b"\0")
    descriptors = device + bytes([9, 4, 0, 0, 0, *interface, 0]) + bytes([7, 5]).ljust(7, b"\0")
    (folder / "sys" / path / "descriptors").write_bytes(descriptors)
    if tty:
        path += "/ttyACM0"
        add_device(folder / "sys", path, "class/tty", "MAJOR=166\nMINOR=0\nDEVNAME=ttyACM0")
    (folder / "rules").mkdir()
    shutil.copy(RULES, folder / "rules")
    # Stands in for the marks that libgphoto2's and libmtp's rules put on a camera.
    (folder / "rules" / "69-marks.rules").write_text(
        'SUBSYSTEM=="usb", ENV{ID_GPHOTO2}="1", ENV{ID_MTP_DEVICE}="1"\n'
    )
    result = subprocess.run(
        ["unshare", "-rm", "sh", "-c", UDEV_TEST, "sh", folder, action, f"/sys/{path}"],
        env=os.environ | {"SYSTEMD_DEVICE_VERIFY_SYSFS": "0"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    ours = re.findall(rf"{RULES.name}:\d+:? (.*)", result.stderr)
    assert all(re.match("GROUP|MODE|LINK|Added SYMLINK", line) for line in ours), ours
    return dict(re.findall(r"^\s*(\w+)=(.*)", result.stdout, re.MULTILINE)), ours


@pytest.mark.parametrize("action", ["add", "bind"])
@pytest.mark.parametrize("ids", ["04a9:3218", "04a9:330d"], ids=["600D", "R50"])
def test_the_camera_is_hidden_from_gvfs(tmp_path, ids, action):
    properties, log = plug_in(tmp_path, ids, tty=False, action=action)
    assert not {"ID_GPHOTO2", "ID_MTP_DEVICE"} & set(properties)
    assert "MODE 0660" in log


@pytest.mark.parametrize(("ids", "interface"), [("04b0:0437", STILL_IMAGE), ("04a9:1827", PRINTER)])
def test_a_nikon_and_a_canon_printer_are_left_to_the_desktop(tmp_path, ids, interface):
    properties, log = plug_in(tmp_path, ids, tty=False, interface=interface)
    assert (properties["ID_GPHOTO2"], log) == ("1", [])


@pytest.mark.parametrize("ids", ["2341:0043", "2a03:0043"])
def test_the_pedal_gets_the_name_that_the_unit_uses(tmp_path, ids):
    properties, _ = plug_in(tmp_path, ids, tty=True)
    assert re.search(r"--trigger ([\w/-]+)", UNIT.read_text())[1] in properties["DEVLINKS"].split()
    assert properties["ID_MM_DEVICE_IGNORE"] == "1"


def test_another_serial_device_is_not_taken_for_the_pedal(tmp_path):
    properties, log = plug_in(tmp_path, "0403:6001", tty=True)
    assert "rig-pedal" not in properties.get("DEVLINKS", "")
    assert log == []
