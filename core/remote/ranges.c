#include "remote/ranges.h"

#include "base/limits.h"
#include "base/text.h"
#include "remote/fetch.h"
#include "remote/hub.h"
#include "remote/refusal.h"
#include "remote/url.h"

#include <inttypes.h>
#include <time.h>
#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define IGNORES_RANGES "the server ignores ranges, so the file has to be downloaded"

typedef struct {
    RfsObject *object;
    RfsRange range;
    RfsTakePortion take;
    void *data;
    RfsAddress address; /* none for an object in a bucket, whose base can move */
    RfsReply reply;     /* the last one */
} Reading;

static void clear_reading(Reading *reading)
{
    g_free(reading->address.url);
    rfs_reply_clear(&reading->reply);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, clear_reading)

/* Some servers send the right slice with 200, so the status says nothing. */
static bool parse_range(const RfsReply *reply, RfsRange *range, uint64_t *total)
{
    const char *text = rfs_reply_header(reply, "content-range"),
               *length = rfs_reply_header(reply, "content-length");

    if (!text) {
        bool has_length = length && rfs_eat_digits(&length, total);
        *range = (RfsRange){0, has_length ? *total : 0};
        return has_length;
    }
    return rfs_eat(&text, "bytes ") && rfs_eat_digits(&text, &range->start) &&
           rfs_eat(&text, "-") && rfs_eat_digits(&text, &range->end) && ++range->end &&
           rfs_eat(&text, "/") && rfs_eat_digits(&text, total);
}

static int64_t modified_at(const RfsReply *reply)
{
    const char *text = rfs_reply_header(reply, "last-modified");
    struct tm time = {0};

    return text && strptime(text, "%a, %d %b %Y %T", &time) ? timegm(&time) : 0;
}

static bool is_the_listed_version(const Reading *reading, const RfsReply *reply)
{
    const RfsObject *object = reading->object;
    const char *etag = rfs_reply_header(reply, "etag");

    if (reading->address.is_vouched)
        return true;
    if (object->etag && (etag || !object->mtime))
        return rfs_object_has_etag(object, etag);
    return !object->mtime || object->mtime == modified_at(reply);
}

static bool accept_range(void *data, const RfsReply *reply, uint64_t *size, GError **error)
{
    const Reading *reading = data;
    uint64_t total;
    RfsRange range;

    if (!parse_range(reply, &range, &total))
        return rfs_fail(error, RFS_ERROR_IO, IGNORES_RANGES);
    if (total != reading->object->size || !is_the_listed_version(reading, reply))
        return rfs_fail(error, RFS_ERROR_WITHHELD, RFS_HAS_CHANGED);
    *size = range.end - range.start;
    return (range.start == reading->range.start && range.end == reading->range.end) ||
           rfs_fail(error, RFS_ERROR_IO, IGNORES_RANGES);
}

static void take_portion(void *data, uint64_t offset, RfsBytes portion)
{
    const Reading *reading = data;
    reading->take(reading->data, reading->range.start + offset, portion);
}

static bool is_refusal(const RfsReply *reply)
{
    return reply->status / 100 == 4 && !rfs_reply_is_transient(reply);
}

static bool find_address(Reading *reading, GError **error)
{
    RfsObject *object = reading->object;

    if (object->site->service->is_hub)
        return rfs_hub_resolve(object, &reading->address, &reading->reply, error);
    if (object->address) /* as it was typed, maybe with spaces */
        reading->address.url = g_uri_escape_string(object->address, ":/?#[]@!$&'()*+,;=%", false);
    return true;
}

static bool get_range(Reading *reading, const RfsBodySink *sink, GError **error)
{
    if (!find_address(reading, error))
        return false;

    RfsObject *object = reading->object;
    g_autofree char *range = g_strdup_printf("Range: bytes=%" PRIu64 "-%" PRIu64,
                                             reading->range.start, reading->range.end - 1);
    g_autofree char *match =
        object->etag && !object->is_weak ? g_strdup_printf("If-Match: \"%s\"", object->etag) : NULL;
    g_autoptr(GString) path = g_string_new("/");

    rfs_put_escaped(path, object->key, "/");
    return rfs_fetch(object->site,
                     &(RfsGet){object->path, path->str, reading->address.url, {range, match}, sink},
                     &reading->reply, error);
}

static bool read_range(Reading *reading, GError **error)
{
    RfsBodySink sink = {accept_range, take_portion, reading};
    g_autoptr(GError) cause = NULL;

    if (get_range(reading, &sink, &cause))
        return true;
    if (reading->reply.status == 416)
        return rfs_fail(error, RFS_ERROR_WITHHELD, "%s: " RFS_HAS_CHANGED, reading->object->path);
    if (reading->address.is_vouched && is_refusal(&reading->reply)) /* its signature has run out */
        return get_range(reading, &sink, error);
    return rfs_fail_with(error, &cause);
}

bool rfs_object_read(RfsObject *object, RfsRange range, RfsTakePortion take, void *data,
                     GError **error)
{
    g_auto(Reading) reading = {object, range, take, data};

    return read_range(&reading, error);
}

static void copy_portion(void *data, uint64_t offset, RfsBytes portion)
{
    memcpy(((GString *)data)->str + offset, portion.data, portion.size);
}

/* It stops once it is past the limit of a side file. NULL if the bytes are not whole gzip members.
 */
static GString *gunzip(const GString *packed)
{
    g_autoptr(GString) content = g_string_new(NULL);
    z_stream stream = {(const Bytef *)packed->str, (uInt)packed->len};
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);

    for (Bytef portion[16 * RFS_KIB]; status == Z_OK && content->len <= RFS_MAX_SIDE_FILE;) {
        stream.next_out = portion;
        stream.avail_out = sizeof portion;
        status = inflate(&stream, Z_NO_FLUSH);
        rfs_put(content, rfs_bytes(portion, sizeof portion - stream.avail_out));
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END ? g_steal_pointer(&content) : NULL;
}

static bool check_size(const RfsObject *object, uint64_t size, GError **error)
{
    return size <= RFS_MAX_SIDE_FILE ||
           rfs_fail(error, RFS_ERROR_LIMIT, "%s is past the limit of 16 MiB", object->path);
}

GString *rfs_object_download(RfsObject *object, GError **error)
{
    if (!check_size(object, object->size, error))
        return NULL;

    g_autoptr(GString) stored = g_string_set_size(g_string_new(NULL), object->size);
    g_auto(Reading) reading = {object, {0, object->size}, copy_portion, stored};

    if (object->size && !read_range(&reading, error))
        return NULL;
    if (g_strcmp0(rfs_reply_header(&reading.reply, "content-encoding"), "gzip") != 0)
        return g_steal_pointer(&stored);

    g_autoptr(GString) content = gunzip(stored);
    if (!content)
        return rfs_fail_null(error, RFS_ERROR_SOURCE,
                             "%s has Content-Encoding: gzip, but does not inflate", object->path);
    return check_size(object, content->len, error) ? g_steal_pointer(&content) : NULL;
}

static bool accept_first_byte(void *data, const RfsReply *reply, uint64_t *size, GError **error)
{
    RfsObject *object = data;
    RfsRange range;

    if (!parse_range(reply, &range, &object->size) || range.start || range.end > 1 ||
        object->size > INT64_MAX)
        return rfs_fail(error, RFS_ERROR_IO, IGNORES_RANGES);
    *size = range.end;
    return true;
}

static void ignore_portion(void *data, uint64_t offset, RfsBytes portion)
{
}

/* With a GET, since a signed URL allows nothing else. */
bool rfs_object_describe(RfsObject *object, bool *was_refused, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(Reading) reading = {object, {0, 1}};
    bool ok =
        get_range(&reading, &(RfsBodySink){accept_first_byte, ignore_portion, object}, &cause);

    *was_refused = is_refusal(&reading.reply);
    if (!ok && reading.reply.status != 416) /* which is for an empty one */
        return rfs_fail_with(error, &cause);
    if (!reading.address.is_vouched)
        rfs_object_set_etag(object, rfs_reply_header(&reading.reply, "etag"));
    object->mtime = modified_at(&reading.reply);
    return true;
}
