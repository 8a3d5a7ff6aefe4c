"""The driver's checklist against real cameras' widget dumps.

Name files from libgphoto2's camlibs/ptp2/cameras/, or the output of `gphoto2 --list-all-config`.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

from rig.devices.camera import checklist
from rig.devices.camera.types import Widget, Widgets
from rig.protocol.settings import CameraSettings

RESPELT = {"Large Fine JPEG": "L", "Small Fine JPEG": "S1"}  # by 2.5.32


def read_dump(text):
    for old, new in RESPELT.items():
        text = text.replace(old, new)
    widgets = {}
    for block in re.split(r"(?m)^(?=/main/)", text)[1:]:
        value = re.search(r"Current: ?(.*)", block)
        choices = tuple(re.findall(r"Choice: \d+ (.*)", block))
        widgets[block.split()[0].rpartition("/")[2]] = Widget(value[1] if value else "", choices)
    return Widgets(widgets, (), has_card=True, card_locked=False)


def main(files):
    for file in map(Path, files):
        panel = read_dump(file.read_text(errors="replace"))
        if not panel.widgets:
            print(f"{file.name}: lists no widgets")
            continue
        dial = panel.value("autoexposuremode")
        panel = replace(panel, widgets=panel.widgets | {"autoexposuremode": Widget("Manual")})
        targets = checklist.targets(CameraSettings(), panel)
        lacking = [name for name in checklist.NEEDED_WIDGETS if name not in panel.widgets]
        lacking += [each.title for each in targets if each.value_to_write(panel) is None]
        writes = {t.widget: t.value_to_write(panel) for t in targets if not t.is_met(panel)}
        print(f"{file.name}: dial on {dial}; not offered: {lacking or 'nothing'}; writes {writes}")


if __name__ == "__main__":
    main(sys.argv[1:])
