/* The ustar archive format. */
#pragma once

#include "base/bytes.h"

#define RFS_TAR_BLOCK ((size_t)512)
#define RFS_TAR_NAME_MAX 100

typedef struct {
    char name[RFS_TAR_NAME_MAX], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type;
    char link[100], magic[6], version[2], owner_and_device[80], prefix[155], unused[12];
} RfsTarHeader;

/* Reads a field in octal, or in GNU's base 256. The value is below 2^62. */
bool rfs_tar_number(const char *field, size_t size, uint64_t *value);

/* Whether it passes its checksum and has a size. */
bool rfs_tar_header_is_valid(const RfsTarHeader *header, uint64_t *size);

/* Appends the header of a read-only file with owner 0 and time 0. */
void rfs_put_tar_header(GString *out, const char *name, uint64_t size);

/* Appends the zeros that follow a member of `size` bytes. */
void rfs_put_tar_padding(GString *out, uint64_t size);
