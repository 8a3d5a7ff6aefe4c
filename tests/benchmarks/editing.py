"""At full size: what following a photo costs in decodes, and how soon an edit shows in Chromium.

python -m tests.benchmarks.editing [--species NAME] [--keep DIR]
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from rig.api import Study
from rig.protocol.settings import Settings
from rig.study.folder import StudyFolder
from tests.benchmarks.separating import kept_series, measured_series, simulated_series
from tests.web.served import chromium, served
from tests.web.test_editor import on_screen

TIME_THE_EDIT = """() => { window.shown = new Promise((resolve) => {
  addEventListener("keydown", ({ timeStamp }) => {
    new MutationObserver(() => requestAnimationFrame(() => resolve(performance.now() - timeStamp)))
      .observe(document.querySelector(".world"), { childList: true });
  }, { once: true, capture: true });
}); }"""


def decode_s(file):
    start = time.process_time()
    with Image.open(file) as image:
        image.load()
    return time.process_time() - start


def splits_s(page, site, photo):
    """From Enter to the new outlines, for the photo's largest plants."""
    shapes = [plant.shape for plant in Study(site.study).outlined_photo(photo).plants]
    page.goto(f"{site.url}plants/photos/{photo}")
    page.keyboard.press("s")
    for shape in sorted(shapes, key=lambda shape: shape.area_px)[-5:]:
        pixels = np.argwhere(shape.mask)[:, ::-1] + shape.bbox[:2]
        for point in pixels[[len(pixels) // 5, -len(pixels) // 5]]:
            page.mouse.click(*on_screen(page, point))
        page.wait_for_timeout(2000)  # a person looks before the next edit
        page.evaluate(TIME_THE_EDIT)
        page.keyboard.press("Enter")
        yield page.evaluate("window.shown") / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--species", default="Sugar beet")
    parser.add_argument("--keep", type=Path, help="a folder for the series, to use it again")
    options, settings = parser.parse_args(), Settings()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder, species = Path(options.keep or scratch, options.species), options.species
        kept_series(folder, species, simulated_series(species, 83, settings), settings)
        photos, seconds = measured_series(folder)
        decode = statistics.mean(decode_s(file) for _, file, _ in photos)
        print(f"Following a photo: {seconds:.3f} s, or {seconds / decode:.2f} decodes")
        copy = shutil.copytree(folder / "study", Path(scratch, "edited"))
        with StudyFolder(copy) as study, served(study) as site, chromium() as browser:
            page = browser.new_page(viewport={"width": 1600, "height": 1100})
            for photo, _, _ in (photos[-1], photos[1]):
                times = sorted(splits_s(page, site, photo.capture.id))
                print(f"Split in photo {photo.capture.id}: {times[2]:.2f} s, worst {times[-1]:.2f}")


if __name__ == "__main__":
    main()
