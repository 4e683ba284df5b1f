"""A rank that follows the guide's recipe, and writes down the labels that it trains on."""

import ast
import json
import os
import signal
import sys
from pathlib import Path

from torch import distributed

sys.path.append(str(Path(__file__).parents[1]))
from support.manual import GUIDE, blocks

data, folder, last_step = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
code = ast.parse("".join(blocks(GUIDE, "python")[:4]))
kinds = ast.Import, ast.ImportFrom, ast.FunctionDef
code.body = [statement for statement in code.body if isinstance(statement, kinds)]
guide = {}
exec(compile(code, GUIDE, "exec"), guide)

distributed.init_process_group("gloo")
rank, ranks = distributed.get_rank(), distributed.get_world_size()
saved = json.loads((folder / "checkpoint").read_text())
distributed.barrier()
for step, (_, labels) in enumerate(
    guide["batches"](guide["recordfs"].open(data), saved["state"], rank, ranks), 1
):
    shares = [None] * ranks
    distributed.all_gather_object(shares, labels.tolist())
    saved["trained"] += [label for share in shares for label in share]
    if rank == 0 and step % 2 == 0:
        (folder / "checkpoint").write_text(json.dumps(saved))
    if rank == 0 and step == last_step:
        os.kill(os.getpid(), signal.SIGKILL)
if rank == 0:
    (folder / "checkpoint").write_text(json.dumps(saved))
distributed.destroy_process_group()
