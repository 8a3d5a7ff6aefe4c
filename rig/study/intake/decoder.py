"""What runs inside an inspector's child process."""

import os
import traceback
from pathlib import Path

from rig.protocol.facts import PhotoFacts
from rig.protocol.problems import Fault
from rig.protocol.settings import Settings
from rig.vision.barcodes.decoders import zbar_available
from rig.vision.checks.inspection import inspect_photo
from rig.vision.files.sources import read_source


class Decoder:
    zbar_available = staticmethod(zbar_available)

    def inspect(self, path: Path, settings: Settings) -> PhotoFacts:
        data = read_source(path)
        try:
            return inspect_photo(data, settings)
        except Fault:
            raise
        except Exception:
            # An error of ours counts as a crash too: the photo is kept, and the log has the cause.
            traceback.print_exc()
            os._exit(1)
