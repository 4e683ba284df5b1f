"""One shuffled ImageFolder epoch. Prints the seconds taken and the sum of the labels."""

import sys
import time

from torch.utils.data import DataLoader
from torchvision import datasets, transforms

if __name__ == "__main__":
    start = time.perf_counter()
    to_tensor = transforms.Compose([transforms.CenterCrop(224), transforms.PILToTensor()])
    loader = DataLoader(
        datasets.ImageFolder(sys.argv[1], to_tensor), 64, shuffle=True, num_workers=2
    )
    label_sum = sum(int(labels.sum()) for _, labels in loader)
    print(time.perf_counter() - start, label_sum)
