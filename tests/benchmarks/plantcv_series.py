"""PlantCV's watershed through time, on a folder of pictures and masks. Runs in its environment."""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from plantcv import plantcv as pcv


def main():
    folder, circles = Path(sys.argv[1]), json.loads(sys.argv[2])
    pictures, masks = (sorted(map(str, folder.glob(f"{kind}-*"))) for kind in ("picture", "mask"))
    regions = [[cv2.ellipse2Poly((x, y), (r, r), 0, 0, 360, 10)[:, None]] for x, y, r in circles]
    start = time.process_time()
    labels = pcv.segment_image_series(pictures, masks, regions, save_labels=False)
    print(time.process_time() - start)
    np.save(folder / "labels.npy", labels)


if __name__ == "__main__":
    main()
