"""Usage: epoch.py CLASSES_FOLDER, or epoch.py SHARDS_FOLDER INDEX_DIR

One shuffled epoch, by ImageFolder or by the Python package. Prints the seconds taken and the sum of
the labels.
"""

import io
import sys
import time
from typing import Any

from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

import recordfs

to_tensor = transforms.Compose([transforms.CenterCrop(224), transforms.PILToTensor()])


def decode(record: dict[str, Any]) -> tuple[object, int]:
    return to_tensor(Image.open(io.BytesIO(record["image"])).convert("RGB")), int(record["label"])


if __name__ == "__main__":
    start = time.perf_counter()
    samples = (
        recordfs.open(sys.argv[1], index_dir=sys.argv[2]).map(decode)
        if sys.argv[2:]
        else datasets.ImageFolder(sys.argv[1], to_tensor)
    )
    loader = DataLoader(samples, 64, shuffle=True, num_workers=2)
    label_sum = sum(int(labels.sum()) for _, labels in loader)
    print(time.perf_counter() - start, label_sum)
