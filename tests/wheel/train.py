"""Usage: train.py SOURCE METHOD. Two epochs with persistent workers, alone or as a rank of torchrun.

It prints the ids of each epoch, and how many positions its own helper has mapped.
"""

import io
import json
import os
import sys

import numpy
from PIL import Image
from torch import distributed
from torch.utils.data import DataLoader

import recordfs


def decode(record):
    return numpy.array(Image.open(io.BytesIO(record["image"]))), record["id"]


def epoch(loader):
    ids = []
    for images, some in loader:
        assert images.shape[:3] == (len(some), 4, 4)
        ids += some.tolist()
    return ids


if __name__ == "__main__":
    rank, ranks = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
    data = recordfs.open(sys.argv[1])
    share = data / f"shuffle-1/part-{rank}-of-{ranks}"
    loader = DataLoader(
        share.map(decode),
        32,
        shuffle=True,
        num_workers=2,
        persistent_workers=True,
        multiprocessing_context=sys.argv[2],
    )
    epochs = [epoch(loader), epoch(loader)]
    if ranks > 1:
        distributed.init_process_group("gloo")
        shares = [None] * ranks
        distributed.all_gather_object(shares, epochs)
        epochs = [[each for share in shares for each in share[number]] for number in range(2)]
        distributed.destroy_process_group()
    if rank == 0:
        print(json.dumps([epochs, json.loads(data.read("stats.json"))["positions_walked"]]))
