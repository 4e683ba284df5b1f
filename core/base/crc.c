#include "base/crc.h"

#include "base/limits.h"

#include <isa-l/crc.h>

uint32_t rfs_crc(uint32_t crc, RfsBytes bytes)
{
    /* ISA-L takes an int for the size, and leaves both inversions to its caller. */
    crc = ~crc;
    for (size_t at = 0; at < bytes.size; at += 1024 * RFS_MIB)
        crc =
            crc32_iscsi((uint8_t *)bytes.data + at, (int)MIN(bytes.size - at, 1024 * RFS_MIB), crc);
    return ~crc;
}

uint32_t rfs_crc_undo(uint32_t crc, RfsBytes bytes)
{
    const uint32_t polynomial = 0x82f63b78;

    crc = ~crc;
    for (size_t at = bytes.size; at--;) {
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 31 ? (crc ^ polynomial) << 1 | 1 : crc << 1;
        crc ^= bytes.data[at];
    }
    return ~crc;
}
