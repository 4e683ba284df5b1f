"""What each torchrun rank does: mounts for itself, reads its share of two epochs, and reports."""

import json
import subprocess
import sys
from pathlib import Path

import torch.distributed as distributed

recordfs, source, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
distributed.init_process_group("gloo")
rank, ranks = distributed.get_rank(), distributed.get_world_size()

subprocess.run([recordfs, "index", "--part", "auto", source], check=True)
distributed.barrier()
subprocess.run([recordfs, "mount", source, folder / f"rank{rank}"], check=True)
epochs = []
for epoch in range(2):
    records = folder / f"rank{rank}/shuffle-{epoch}/part-{rank}-of-{ranks}-pad/records"
    shares = [None] * ranks
    distributed.all_gather_object(shares, [path.read_text() for path in sorted(records.iterdir())])
    epochs.append(shares)
subprocess.run([recordfs, "unmount", folder / f"rank{rank}"], check=True)
if rank == 0:
    (folder / "epochs.json").write_text(json.dumps(epochs))
distributed.destroy_process_group()
