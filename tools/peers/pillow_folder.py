"""The peer of `halide_run imagenet FOLDER --out-dir=OUT`. Usage: pillow_folder.py FOLDER OUT PROCESSES"""

import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from PIL import Image
from pillow_peers import imagenet


def convert(out: Path, path: Path) -> None:
    with Image.open(path) as picture:
        np.save(out / f"{path.stem}.npy", imagenet(picture))


if __name__ == "__main__":
    folder, out, processes = sys.argv[1:]
    with Pool(int(processes)) as pool:
        pool.map(partial(convert, Path(out)), sorted(Path(folder).iterdir()), chunksize=4)
