"""TFRecord and ArrayRecord data sets as sequences of records and as files, with no mount.

    data = recordfs.open("flowers/")
    train = data / "split-train/shuffle-7"
    loader = DataLoader(train.map(decode), batch_size=32, num_workers=8)

The `recordfs` program does the work, in a helper process that all workers share. Its messages go to
the logger "recordfs".
"""

from __future__ import annotations

import os
import sys

from ._helper import Helper, Invocation
from ._mixture import mix
from ._sequences import Records
from ._view import View

__all__ = ["Records", "View", "mix", "open"]
__version__ = "@PROJECT_VERSION@"


def open(*sources: str | os.PathLike[str], **options: object) -> View:
    """Returns the view of all records in the sources: shards, folders, globs, archives or URLs.

    The options are those of `recordfs cat`, with underscores, as in `index_dir="/srv/index"`. Give
    True for a flag. For an option that can be repeated, give a list, or a dict of NAME=VALUE.
    """
    helper = Helper(Invocation.of(sources, options))
    try:
        helper.release(helper.connect())
    except BaseException:
        helper.close()
        raise
    return View(helper, "")


# fsspec looks for its protocols when it is imported, perhaps before this package was on the path.
if "fsspec" in sys.modules:
    sys.modules["fsspec"].register_implementation(
        "recordfs", "recordfs.filesystem.RecordFileSystem", clobber=True
    )
