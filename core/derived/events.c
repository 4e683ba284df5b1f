#include "derived/events.h"

#include "derived/event_history.h"
#include "discovery/path_hints.h"

#define HEAD_SIZE 64
#define VERSION_START "brain.Event:"

typedef struct {
    const RfsCutter *cutter;
    const RfsEpisode *episode;
    GHashTable *plugins; /* by tag, as the file has named them so far */
    RfsStepSink *sink;
} Event;

static void put_text(RfsMessageWriter *message, RfsValues text)
{
    rfs_message_open_entry(message, rfs_bytes_of_text("text"));
    rfs_message_open_feature(message, RFS_KIND_BYTES, 1);
    rfs_message_put_values(message, &text, UINT64_MAX);
    rfs_message_close_feature(message, RFS_KIND_BYTES, 1);
    rfs_message_close_entry(message);
}

static bool add_row(Event *event, const RfsLoggedValue *value, const RfsLoggedContent *content,
                    RfsBytes picture, GError **error)
{
    uint64_t index = event->sink->count++;

    if (!event->sink->emit)
        return true;

    RfsMessageWriter *message = event->sink->message;
    RfsValue run = {rfs_run_of(event->cutter->episodes, event->episode->record->shard)};
    rfs_message_begin(message);
    rfs_message_open(message, 1);
    rfs_message_put_entry(message, rfs_bytes_of_text("run"), RFS_KIND_BYTES, &run);
    rfs_message_put_entry(message, rfs_bytes_of_text("step"), RFS_KIND_INT64,
                          &(RfsValue){.integer = value->step});
    rfs_message_put_entry(message, rfs_bytes_of_text("tag"), RFS_KIND_BYTES,
                          &(RfsValue){value->tag});
    rfs_message_put_entry(message, rfs_bytes_of_text("value"), RFS_KIND_DOUBLE,
                          content->has_number ? &content->number : NULL);
    rfs_message_put_entry(message, rfs_bytes_of_text("wall_time"), RFS_KIND_DOUBLE,
                          &value->wall_time);
    if (picture.size)
        rfs_message_put_entry(message, rfs_bytes_of_text("image"), RFS_KIND_BYTES,
                              &(RfsValue){picture});
    if (content->text.kind)
        put_text(message, content->text);
    rfs_put_step_indexes(message, event->cutter, event->episode, index);
    rfs_message_close(message);
    return event->sink->emit(event->sink->data, (RfsRange){index, index + 1}, error);
}

static RfsPlugin find_plugin(const Event *event, const RfsLoggedValue *value, const char *tag)
{
    RfsPlugin known = GPOINTER_TO_UINT(g_hash_table_lookup(event->plugins, tag));

    if (value->plugin && value->plugin != known)
        g_hash_table_insert(event->plugins, g_strdup(tag), GUINT_TO_POINTER(value->plugin));
    if (value->plugin || known)
        return value->plugin ? value->plugin : known;
    return rfs_inherited_plugin(event->cutter->history, event->episode->record->shard, tag);
}

/* Each picture of a batch gets a row. */
static bool add_value(void *data, const RfsLoggedValue *value, GError **error)
{
    Event *event = data;
    g_autofree char *tag = rfs_tag_text(value);
    RfsPlugin plugin = find_plugin(event, value, tag);
    uint64_t before = event->sink->count;

    if (rfs_value_is_replaced(event->cutter->history, event->episode->record, value, tag))
        return true;

    RfsLoggedContent content = rfs_logged_content(value, plugin);
    if (!content.has_number && !content.pictures.kind && !content.text.kind)
        event->sink->unshown |= rfs_unshown_bit(value, plugin);
    for (RfsValue picture; rfs_values_next(&content.pictures, &picture);)
        if (!add_row(event, value, &content, picture.bytes, error))
            return false;
    return event->sink->count > before || add_row(event, value, &content, (RfsBytes){0}, error);
}

static bool cut(const RfsCutter *cutter, const RfsEpisode *episode, GHashTable **plugins,
                RfsStepSink *sink, GError **error)
{
    if (!*plugins)
        *plugins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return rfs_visit_logged_values(episode, add_value, &(Event){cutter, episode, *plugins, sink},
                                   error);
}

static bool prepare(RfsCutter *cutter, GError **error)
{
    return cutter->history || (cutter->history = rfs_event_history_new(cutter, error));
}

const RfsEpisodeFormat rfs_episodes_of_events = {prepare, cut, rfs_put_event_history,
                                                 .may_end_torn = true};

/* TensorBoard goes by the name. A file that was renamed is known by its first event, in which most
 * writers give the version. */
static bool is_event_file(RfsShard *shard, bool *is_one, GError **error)
{
    g_auto(RfsCursor) cursor = {0};
    uint8_t head[HEAD_SIZE];
    RfsRecord record;

    if ((*is_one = rfs_is_named_like_events(shard->source->path)))
        return true;
    if (!rfs_shard_locate(shard, 0, &cursor, &record, error))
        return false;
    if (record.damage || rfs_record_is_large(&record))
        return true;

    RfsSlice slice = {record, 0, record.payload_offset, MIN(record.size, HEAD_SIZE), head};
    if (!rfs_read_slices(&slice, 1, error))
        return false;
    *is_one = slice.size && *head == RFS_TAG(1, FIXED64) &&
              memmem(head, slice.size, VERSION_START, strlen(VERSION_START));
    return true;
}

bool rfs_find_events(const RfsCollection *collection, bool *has_events, GError **error)
{
    *has_events = false;
    for (size_t i = 0; !*has_events && i < collection->shards->len; i++) {
        RfsShard *shard = rfs_collection_shard(collection, i);
        if (!collection->is_lazy && shard->info->stray_count && !shard->has_examples &&
            !is_event_file(shard, has_events, error))
            return false;
    }
    return true;
}

bool rfs_seems_to_hold_events(const RfsCollection *collection)
{
    for (size_t i = 0; collection->is_undecoded && i < collection->shards->len; i++)
        if (rfs_is_named_like_events(rfs_collection_shard(collection, i)->source->path))
            return true;
    return false;
}

const char *rfs_advice_on_decoding(const RfsCollection *collection)
{
    return rfs_seems_to_hold_events(collection)
               ? "the records are TensorBoard's events; steps/ has a record for each logged value, "
                 "as in steps/all.csv"
               : "the records are not Examples; if they are other protobufs, give --proto FILE "
                 "--message NAME, or --message raw";
}
