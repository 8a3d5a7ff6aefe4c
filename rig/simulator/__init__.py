"""A Canon EOS body on loopback PTP/IP, and the scenes that it sees."""
