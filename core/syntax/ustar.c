#include "syntax/ustar.h"

G_STATIC_ASSERT(sizeof(RfsTarHeader) == RFS_TAR_BLOCK);

static void set_octal(char *field, size_t digits, uint64_t value)
{
    for (; digits--; value /= 8)
        field[digits] = (char)('0' + value % 8);
}

/* The checksum's own field counts as spaces. */
static uint64_t sum_of(const RfsTarHeader *header)
{
    RfsTarHeader blanked = *header;
    uint64_t sum = 0;

    memset(blanked.checksum, ' ', sizeof blanked.checksum);
    for (size_t i = 0; i < sizeof blanked; i++)
        sum += ((const uint8_t *)&blanked)[i];
    return sum;
}

bool rfs_tar_number(const char *field, size_t size, uint64_t *value)
{
    bool is_binary = (uint8_t)*field == 0x80;
    size_t at = is_binary;

    for (*value = 0; !is_binary && at < size && field[at] == ' ';)
        at++;
    for (; at < size && (is_binary || (field[at] >= '0' && field[at] <= '7')); at++) {
        if (*value >> 54)
            return false;
        *value = is_binary ? *value << 8 | (uint8_t)field[at] : *value << 3 | (field[at] & 7U);
    }
    return at == size || !field[at] || field[at] == ' ';
}

bool rfs_tar_header_is_valid(const RfsTarHeader *header, uint64_t *size)
{
    uint64_t checksum;

    return rfs_tar_number(header->checksum, sizeof header->checksum, &checksum) &&
           checksum == sum_of(header) && rfs_tar_number(header->size, sizeof header->size, size);
}

void rfs_put_tar_header(GString *out, const char *name, uint64_t size)
{
    RfsTarHeader header = {
        .mode = "0000444",
        .uid = "0000000",
        .gid = "0000000",
        .mtime = "00000000000",
        .type = '0',
        .magic = "ustar",
        .version = {'0', '0'},
    };

    g_strlcpy(header.name, name, sizeof header.name);
    set_octal(header.size, sizeof header.size - 1, size);
    set_octal(header.checksum, 6, sum_of(&header));
    header.checksum[7] = ' ';
    rfs_put(out, rfs_bytes(&header, sizeof header));
}

void rfs_put_tar_padding(GString *out, uint64_t size)
{
    size_t padding = -size % RFS_TAR_BLOCK;
    memset(rfs_extend(out, padding), 0, padding);
}
