#include "tensor/packed_value.h"

void rfs_packed_value_open(RfsPackedValue *packed, RfsPacking packing, RfsPager *pager,
                           RfsBytes value)
{
    packed->packing = packing;
    packed->pager = pager;
    packed->rest = value;
    packed->has_ended = false;
    packed->bits = packed->bit_count = 0;
    packed->row = (RfsBytes){0};
    g_clear_pointer(&packed->png, rfs_png_rows_free);
    if (packed->zlib.state)
        inflateReset(&packed->zlib);
}

void rfs_packed_value_clear(RfsPackedValue *packed)
{
    g_clear_pointer(&packed->png, rfs_png_rows_free);
    if (packed->zlib.state)
        inflateEnd(&packed->zlib);
}

/* Each takes what it can of `input` and `room`, and leaves the rest of both. */
typedef struct {
    uint8_t *data;
    size_t size;
} Room;

static bool copy(RfsPackedValue *packed, RfsBytes *input, Room *room, GError **error)
{
    size_t size = MIN(input->size, room->size);

    if (size)
        *room = (Room){mempcpy(room->data, input->data, size), room->size - size};
    input->size -= size;
    packed->has_ended = size == packed->rest.size;
    return true;
}

static bool inflate_some(RfsPackedValue *packed, RfsBytes *input, Room *room, GError **error)
{
    const int zlib_or_gzip = MAX_WBITS + 32;
    z_stream *zlib = &packed->zlib;

    if (!zlib->state && inflateInit2(zlib, zlib_or_gzip) != Z_OK)
        return rfs_fail(error, RFS_ERROR_MEMORY, "no memory to inflate it");
    zlib->next_in = input->data;
    zlib->avail_in = (uInt)input->size;
    zlib->next_out = room->data;
    zlib->avail_out = (uInt)room->size;

    int status = inflate(zlib, Z_NO_FLUSH);
    size_t left = packed->rest.size - (input->size - zlib->avail_in);
    input->size = zlib->avail_in;
    *room = (Room){zlib->next_out, zlib->avail_out};
    packed->has_ended = status == Z_STREAM_END;
    return status == Z_OK || (packed->has_ended && !left) ||
           rfs_fail(error, RFS_ERROR_DAMAGE, "it is not one sound zlib stream");
}

/* Of either alphabet, or -1. GLib's decoder knows one, and passes over what it does not know. */
static int sextet_of(uint8_t letter)
{
    if (g_ascii_isalpha(letter))
        return letter >= 'a' ? letter - 'a' + 26 : letter - 'A';
    if (g_ascii_isdigit(letter))
        return letter - '0' + 52;
    return letter == '+' || letter == '-' ? 62 : letter == '/' || letter == '_' ? 63 : -1;
}

static bool decode_some(RfsPackedValue *packed, RfsBytes *input, Room *room, GError **error)
{
    size_t used = 0;

    for (; used < input->size && room->size; used++) {
        uint8_t letter = input->data[used];
        int sextet = sextet_of(letter);

        if (sextet < 0 && letter != '=' && !g_ascii_isspace(letter))
            return rfs_fail(error, RFS_ERROR_DAMAGE, "it is not base64");
        if (sextet < 0) {
            packed->bit_count = letter == '=' ? 0 : packed->bit_count;
            continue;
        }
        packed->bits = packed->bits << 6 | (uint32_t)sextet;
        if ((packed->bit_count += 6) >= 8) {
            packed->bit_count -= 8;
            *room->data++ = (uint8_t)(packed->bits >> packed->bit_count);
            room->size--;
        }
    }
    input->size -= used;
    packed->has_ended = used == packed->rest.size;
    return true;
}

/* It finds its own input. */
static bool unfilter_some(RfsPackedValue *packed, RfsBytes *input, Room *room, GError **error)
{
    if (!packed->png && !(packed->png = rfs_png_rows_new(packed->pager, packed->rest, error)))
        return false;
    if (!packed->row.size && !rfs_png_rows_next(packed->png, &packed->row, error))
        return false;

    size_t size = MIN(packed->row.size, room->size);
    packed->has_ended = !size;
    if (size) {
        *room = (Room){mempcpy(room->data, packed->row.data, size), room->size - size};
        packed->row = rfs_bytes(packed->row.data + size, packed->row.size - size);
    }
    return true;
}

bool rfs_packed_value_read(RfsPackedValue *packed, uint8_t *target, size_t *size, GError **error)
{
    bool (*unpack)(RfsPackedValue *, RfsBytes *, Room *, GError **) =
        packed->packing == RFS_PACKING_ZLIB     ? inflate_some
        : packed->packing == RFS_PACKING_BASE64 ? decode_some
        : packed->packing == RFS_PACKING_PNG    ? unfilter_some
                                                : copy;
    Room room = {target, *size};

    while (room.size && !packed->has_ended) {
        size_t offered = MIN(packed->rest.size, RFS_PAGER_PAGE);
        RfsBytes input = rfs_bytes(packed->rest.data, offered);

        rfs_pager_need(packed->pager, input, offered);
        if (!unpack(packed, &input, &room, error))
            return false;
        packed->rest.data += offered - input.size;
        packed->rest.size -= offered - input.size;
    }
    *size -= room.size;
    return true;
}

bool rfs_unpacked_size(RfsPacking packing, RfsPager *pager, RfsBytes value, uint64_t *size,
                       GError **error)
{
    g_auto(RfsPackedValue) packed = {0};
    uint8_t scratch[32 * RFS_KIB];

    rfs_packed_value_open(&packed, packing, pager, value);
    for (*size = 0; !packed.has_ended;) {
        size_t count = sizeof scratch;
        if (!rfs_packed_value_read(&packed, scratch, &count, error))
            return false;
        if ((*size += count) > RFS_MAX_TENSOR_SIZE)
            return rfs_fail(error, RFS_ERROR_DAMAGE,
                            "it unpacks past the limit of 2 GiB in a tensor");
    }
    return true;
}
