from contextlib import closing

import pytest

from rig.devices import serial_link
from rig.devices.scanner import Scanner, check_port
from tests.devices.serial_cable import Cable
from tests.kit import wait_for


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(serial_link, "REOPEN_S", 0.02)
    scans = []
    with Cable(tmp_path) as cable, closing(Scanner(cable.port, scans.append)) as scanner:
        scanner.start()
        yield cable, scanner, scans


def test_each_ending_makes_one_scan(bench):
    cable, scanner, scans = bench
    cable.send(b"1\r2\n3\t4\r\n\r\n\x025\r\x03\x0206\x03\rK7 Q-12\n")
    wait_for(lambda: len(scans) >= 7)
    assert scans == ["1", "2", "3", "4", "5", "06", "K7 Q-12"]
    assert scanner.problem is None


def test_a_scan_may_come_in_pieces(bench):
    cable, _, scans = bench
    cable.send(b"7\r1")
    wait_for(lambda: scans)
    cable.send(b"2\r")
    wait_for(lambda: scans == ["7", "12"])


@pytest.mark.parametrize("broken", [b"1", b"1\xff2\r"])
def test_a_broken_scan_is_reported_and_never_joins_the_next(bench, broken):
    cable, scanner, scans = bench
    cable.send(broken)
    wait_for(lambda: scanner.problem)
    assert scanner.problem.code == "scanner_garbled"
    cable.send(b"2\r")
    wait_for(lambda: scans)
    assert (scans, scanner.problem) == (["2"], None)


def test_half_a_scan_is_forgotten_on_unplugging(bench):
    cable, scanner, scans = bench
    cable.send(b"7\r1")
    wait_for(lambda: scans)
    cable.unplug()
    wait_for(lambda: scanner.problem == check_port(cable.port))
    assert scanner.problem.code == "scanner_unplugged"
    cable.plug()
    wait_for(lambda: scanner.problem is None)
    cable.send(b"2\r")
    wait_for(lambda: scans == ["7", "2"])
