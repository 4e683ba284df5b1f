#include "discovery/probe.h"

#include "container/foreign.h"
#include "discovery/path_hints.h"

#define SEARCH_SIZE (64 * RFS_MIB)

static RfsCompression compression_by_mark(const RfsShardFile *file, RfsBytes head)
{
    for (RfsCompression kind = RFS_COMPRESSION_NONE + 1; kind < RFS_COMPRESSION_COUNT; kind++)
        if (rfs_codec(kind)->is_marked && rfs_codec(kind)->is_marked(head) &&
            (kind != RFS_COMPRESSION_ZLIB || file->container->may_be_zlib))
            return kind;
    /* Hadoop's empty file is four zeros, which only a name can tell from a shard that was cut. */
    return head.size == 4 && !rfs_load32(head.data) &&
                   g_str_has_suffix(file->source->path, ".snappy")
               ? RFS_COMPRESSION_SNAPPY
               : RFS_COMPRESSION_NONE;
}

RfsIdentity rfs_unreadable(const char *what)
{
    return (RfsIdentity){RFS_MATCH_OTHER, what, .is_certain = true,
                         .format = RFS_FORMAT_UNREADABLE};
}

static bool inflate_head(const RfsShardFile *file, GString *head, RfsStop *stop, GError **error)
{
    g_autoptr(RfsUnpacker) unpacker = rfs_unpacker_new(file->source, file->compression);
    const RfsCodec *codec = unpacker->codec;
    RfsBytes more;

    do {
        if (!codec->next_span(unpacker, RFS_HEAD_SIZE - head->len, &more, NULL, error))
            return false;
        rfs_put(head, rfs_bytes(more.data, MIN(more.size, RFS_HEAD_SIZE)));
    } while (more.size && head->len < RFS_HEAD_SIZE);
    *stop = unpacker->stop;
    return true;
}

bool rfs_read_head(const RfsShardFile *file, GString *head, GError **error)
{
    size_t size = MIN(file->source->size, RFS_HEAD_SIZE);

    if (!file->compression)
        return rfs_source_read(file->source, 0, rfs_extend(head, size), size, error);
    if (!inflate_head(file, head, &(RfsStop){0}, error))
        return false;
    g_string_truncate(head, RFS_HEAD_SIZE);
    return true;
}

/* `identity` comes as that of the packed bytes. */
static bool probe_inflated(RfsShardFile *file, RfsIdentity *identity, GError **error)
{
    const RfsCodec *codec = rfs_codec(file->compression);
    g_autoptr(GString) head = g_string_new(NULL);
    RfsStop stop;

    if (!inflate_head(file, head, &stop, error))
        return false;

    RfsIdentity inner = {stop == RFS_STOP_END ? RFS_MATCH_SHARD : RFS_MATCH_UNCLEAR};
    if (head->len)
        inner = file->container->probe(rfs_bytes_of_string(head));
    if (inner.format == RFS_FORMAT_RIEGELI || inner.format == RFS_FORMAT_ZIP)
        inner = rfs_unreadable(inner.format == RFS_FORMAT_ZIP
                                   ? "a compressed zip archive (decompress it)"
                                   : "a compressed ArrayRecord or Riegeli file (decompress it)");
    /* Some text begins like zlib. */
    bool is_plain_text =
        identity->match == RFS_MATCH_OTHER && file->compression != RFS_COMPRESSION_GZIP;
    if (inner.match == RFS_MATCH_SHARD || inner.is_certain)
        *identity = inner;
    else if (codec->stranger && !is_plain_text)
        *identity = (RfsIdentity){RFS_MATCH_UNCLEAR, codec->stranger};
    else
        file->compression = RFS_COMPRESSION_NONE;
    return true;
}

/* A query is not saved, since it may be a secret, and yet it may be what chooses the file. */
bool rfs_has_version(const RfsSource *source)
{
    const RfsObject *object = source->object;
    return object && (object->etag || object->mtime) && !object->has_query;
}

static bool is_known_by_version(const RfsSource *source)
{
    return rfs_has_version(source) && !source->portable_path;
}

/* Sets the compression that the file's own first bytes show. */
static RfsIdentity identify(RfsShardFile *file, RfsBytes head)
{
    /* Frames come first, since a length can begin with the bytes of either magic. */
    RfsIdentity identity =
        head.size ? file->container->probe(head) : (RfsIdentity){RFS_MATCH_EMPTY, "empty"};

    file->compression =
        identity.is_certain ? RFS_COMPRESSION_NONE : compression_by_mark(file, head);
    if (identity.format == RFS_FORMAT_RIEGELI && file->container->holds_messages) {
        identity.match = RFS_MATCH_SHARD;
        file->compression = RFS_COMPRESSION_RIEGELI;
    }
    return identity;
}

static bool is_in_compressed_archive(const RfsSource *source)
{
    return rfs_source_is_in_compressed_tar(source) ||
           (source->member && source->member->is_deflated);
}

/* Damage to deflate data garbles what follows, so only a certain sign rules out a shard. */
static bool probe_in_compressed_archive(RfsShardFile *file, RfsBytes stored, RfsIdentity *identity,
                                        GError **error)
{
    const RfsArchiveMember *member = file->source->member;
    RfsCompression own = member->is_deflated ? RFS_COMPRESSION_DEFLATE : RFS_COMPRESSION_NONE;
    g_autoptr(GString) head = g_string_new(NULL);
    RfsStop stop = RFS_STOP_NONE;

    file->compression = own;
    if (own && !inflate_head(file, head, &stop, error))
        return false;
    *identity = identify(file, own ? rfs_bytes_of_string(head) : stored);
    if (file->compression == RFS_COMPRESSION_RIEGELI)
        *identity = rfs_unreadable("an ArrayRecord or Riegeli file inside a compressed archive "
                                   "(extract the archive)");
    else if (file->compression && identity->match == RFS_MATCH_UNCLEAR)
        *identity =
            rfs_unreadable("a compressed file inside a compressed archive (extract the archive)");
    else if (stop == RFS_STOP_BROKEN && identity->match != RFS_MATCH_SHARD)
        *identity = (RfsIdentity){RFS_MATCH_UNCLEAR, "corrupt", .format = RFS_FORMAT_UNREADABLE};
    else if ((own || member->is_suspect) && identity->match == RFS_MATCH_OTHER &&
             !identity->is_certain)
        identity->match = RFS_MATCH_UNCLEAR;
    file->compression = own;
    return true;
}

/* A member is known by its archive and its place there. */
static RfsDigest digest_sample(const RfsSource *source, RfsBytes sample)
{
    g_autoptr(GString) recipe = g_string_new(NULL);

    rfs_put(recipe, sample);
    if (source->object && source->object->etag && !source->portable_path)
        rfs_put_text(recipe, source->object->etag);
    if (source->member) {
        rfs_put_digest(recipe, source->member->archive_id);
        rfs_put64(recipe, source->member->start);
    }
    return rfs_digest(rfs_bytes_of_string(recipe));
}

bool rfs_sample_ends(RfsSource *source, RfsDigest *sample, GError **error)
{
    uint8_t ends[2 * RFS_END_SIZE];
    size_t size;

    if (!rfs_source_read_ends(source, ends, &size, error))
        return false;
    *sample = digest_sample(source, rfs_bytes(ends, size));
    return true;
}

static bool probe_bytes(RfsShardFile *file, RfsIdentity *identity, GError **error)
{
    RfsSource *source = file->source;
    uint8_t sample[2 * RFS_END_SIZE] = {0};
    size_t size = MIN(source->size, RFS_END_SIZE);
    RfsBytes head = rfs_bytes(sample, size);

    if (is_known_by_version(source) || source->member
            ? !rfs_source_read(source, 0, sample, size, error)
            : !rfs_source_read_ends(source, sample, &size, error))
        return false;
    file->sample = digest_sample(source, rfs_bytes(sample, size));
    if (is_in_compressed_archive(source))
        return probe_in_compressed_archive(file, head, identity, error);
    *identity = identify(file, head);
    return !file->compression || identity->is_certain || probe_inflated(file, identity, error);
}

static void put_optional(GString *out, const char *text)
{
    rfs_put_sized(out, rfs_bytes_of_text(text ? text : ""));
}

static const char *take_optional(RfsParser *parser)
{
    RfsBytes bytes = rfs_take_sized(parser);
    g_autofree char *text = g_strndup((const char *)bytes.data, bytes.size);

    return bytes.size ? g_intern_string(text) : NULL;
}

void rfs_put_finding(GString *out, const RfsShardFile *file, const RfsIdentity *identity)
{
    rfs_put_varint(out, file->compression);
    rfs_put_varint(out, identity->match);
    rfs_put_varint(out, identity->is_certain);
    put_optional(out, identity->what);
    put_optional(out, identity->remedy);
    rfs_put_varint(out, identity->format);
    rfs_put_varint(out, identity->lead);
}

bool rfs_take_finding(RfsParser *parser, RfsShardFile *file, RfsIdentity *identity)
{
    file->compression = (RfsCompression)rfs_take_up_to(parser, RFS_COMPRESSION_COUNT - 1);
    *identity = (RfsIdentity){(RfsMatch)rfs_take_up_to(parser, RFS_MATCH_OTHER)};
    identity->is_certain = rfs_take_up_to(parser, 1);
    identity->what = take_optional(parser);
    identity->remedy = take_optional(parser);
    if (parser->rest.size)
        identity->format = (RfsFormat)rfs_take_up_to(parser, RFS_FORMAT_UNREADABLE);
    if (!parser->rest.size)
        return false;
    identity->lead = (unsigned)rfs_take_up_to(parser, RFS_HEAD_SIZE);
    return true;
}

static bool build_finding(void *data, RfsWriter *writer, RfsProgress *progress, GError **error)
{
    RfsShardFile file = *(RfsShardFile *)data;
    g_autoptr(GString) page = g_string_new(NULL);
    RfsIdentity identity;

    if (!probe_bytes(&file, &identity, error))
        return false;
    rfs_put_finding(page, &file, &identity);
    rfs_writer_add(writer, 0, 0, rfs_bytes_of_string(page));
    return true;
}

/* A finding without a format is from a release that refused archives and Riegeli files. One without
 * a lead is from a release that kept byte order marks, and refused a zip that begins as a part. */
static bool load_finding(RfsShardFile *file, RfsSaved *saved, RfsIdentity *identity,
                         bool *is_outdated, GError **error)
{
    g_autoptr(RfsBlock) page = rfs_saved_load(saved, 0, error);

    if (!page)
        return false;

    RfsParser parser = {rfs_block_bytes(page)};
    bool has_lead = rfs_take_finding(&parser, file, identity);
    bool was_refused =
        identity->is_certain && identity->match == RFS_MATCH_OTHER && !identity->format;
    *is_outdated = !has_lead && (was_refused || !file->container->holds_messages);
    return !parser.failed || rfs_fail_malformed(error, saved);
}

bool rfs_probe(RfsShardFile *file, RfsIndexFolder *index_folder, RfsIdentity *identity,
               GError **error)
{
    const RfsSource *source = file->source;

    if (!is_known_by_version(source))
        return probe_bytes(file, identity, error);

    g_autoptr(GString) recipe = g_string_new("finding");
    put_optional(recipe, source->path);
    put_optional(recipe, source->object->etag);
    rfs_put64(recipe, source->size);
    rfs_put64(recipe, (uint64_t)source->mtime);
    rfs_put_varint(recipe, file->container->id);
    file->sample = rfs_digest(rfs_bytes_of_string(recipe));

    RfsSaved saved = {index_folder, file->source, file->sample, build_finding, file};
    bool is_outdated = false;
    if (!load_finding(file, &saved, identity, &is_outdated, error))
        return false;
    return !is_outdated || (rfs_saved_build(&saved, NULL, error) &&
                            load_finding(file, &saved, identity, &is_outdated, error));
}

/* Inflates some of the file, going on past damage if `is_persistent`. It is a shard if that shows a
 * frame, something else if it is sound and shows none, and otherwise unclear. */
static bool search_inflated(const RfsShardFile *file, RfsCompression compression,
                            bool is_persistent, RfsMatch *match, GError **error)
{
    g_autoptr(RfsUnpacker) unpacker = rfs_unpacker_new(file->source, compression);
    bool shows_frame = false;

    while (!shows_frame && unpacker->size < SEARCH_SIZE &&
           (!unpacker->stop || (is_persistent && rfs_unpacker_resume(unpacker)))) {
        RfsBytes span;
        if (!unpacker->codec->next_span(unpacker, RFS_SPAN_SIZE, &span, NULL, error))
            return false;
        shows_frame = file->container->shows_frame(span);
    }
    bool is_intact = unpacker->stop <= RFS_STOP_END && !unpacker->suspect->len;
    *match = shows_frame ? RFS_MATCH_SHARD : is_intact ? RFS_MATCH_OTHER : RFS_MATCH_UNCLEAR;
    return true;
}

bool rfs_probe_further(RfsShardFile *file, RfsIdentity *identity, GError **error)
{
    const char *name = rfs_file_name(file->source->path);
    RfsIdentity by_name = rfs_identify_ending(name);
    RfsMatch match;

    if (by_name.match == RFS_MATCH_OTHER)
        *identity = by_name;
    if (by_name.match == RFS_MATCH_OTHER || !file->container->shows_frame ||
        is_in_compressed_archive(file->source))
        return true;
    if (file->compression)
        return search_inflated(file, file->compression, false, &identity->match, error);

    /* Snappy has no mark of its own, so damage to its first block makes it look plain. */
    if (!search_inflated(file, RFS_COMPRESSION_SNAPPY, true, &match, error))
        return false;
    if (match == RFS_MATCH_SHARD || g_str_has_suffix(name, ".snappy"))
        file->compression = RFS_COMPRESSION_SNAPPY;
    return true;
}
