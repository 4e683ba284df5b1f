"""Usage: loader_passes.py SOURCE INDEX_DIR VIEW. Prints the bytes that 4 workers read, and the count."""

import json
import sys

from torch.utils.data import DataLoader

import recordfs

if __name__ == "__main__":
    with recordfs.open(sys.argv[1], index_dir=sys.argv[2]) as root:
        before = json.loads(root.read("stats.json"))["source_bytes"]
        count = sum(DataLoader(root / sys.argv[3], 64, num_workers=4, collate_fn=len))
        print(json.loads(root.read("stats.json"))["source_bytes"] - before, count)
