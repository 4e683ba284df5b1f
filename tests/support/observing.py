"""All that a program can see of a mount, to compare with another."""

import errno
import hashlib
import os
import stat

from support.changes import without_additions


def observe(root, path, seen):
    """Notes all that a program can learn of a path, and of what is listed below it. What other
    users may do depends on the folders above the data, and has a test of its own."""
    try:
        status = os.stat(root / path)
        seen[f"{path}:mode"] = status.st_mode & ~0o077, status.st_uid, status.st_gid
        if stat.S_ISDIR(status.st_mode):
            seen[path or "."] = names = os.listdir(root / path)
            for name in names:
                observe(root, os.path.join(path, name), seen)
            return
        seen[f"{path}:size"] = status.st_size
        content = (root / path).read_bytes()
        if path == "info.json":
            assert len(content) == seen.pop(f"{path}:size")
            content = without_additions(content.decode()).encode()
        seen[path] = content if len(content) < 300 else hashlib.sha256(content).hexdigest()
    except OSError as error:
        seen[path] = errno.errorcode[error.errno]
