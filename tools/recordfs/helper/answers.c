#include "helper/answers.h"

#include "base/text.h"
#include "collection/likeness.h"
#include "console.h"
#include "syntax/json_layout.h"
#include "tree/layout/layouts.h"
#include "tree/record_batch.h"

#define MAX_PATH_SIZE RFS_MIB
#define MAX_READ_SIZE RFS_MIB
#define MAX_LISTED 16384

typedef struct {
    const Offer *offer;
    Channel *channel;

    Request request;
    GString *path;
    uint64_t positions[RFS_MAX_BATCH_ROWS];
    RfsNode node; /* it is held until the next request, so that the tree goes on knowing it */

    GString *text;    /* the answer, */
    RfsOutput output; /* unless that is here */
} Exchange;

/* The errors that only a client can meet have their errno as their code. */
#define CLIENT_ERROR g_quark_from_static_string("recordfs-client")

static bool refuse(const Exchange *exchange, int number, const char *what, GError **error)
{
    g_set_error(error, CLIENT_ERROR, number, "'%s' is %s", exchange->path->str, what);
    return false;
}

static void put_digest(GString *out, RfsDigest digest)
{
    g_autofree char *text = g_base64_encode(digest.bytes, sizeof digest.bytes);
    rfs_put_json_text(out, text);
}

/* The time of the files, and the digests of likeness.h that cost nothing. */
static bool answer_hello(Exchange *exchange, GError **error)
{
    const RfsTree *tree = exchange->offer->tree;
    GString *out = exchange->text;

    g_string_append_printf(out, "{\"time\": %lld.%09ld", (long long)tree->mtime.tv_sec,
                           tree->mtime.tv_nsec);
    rfs_json_member(out, RFS_JSON_INLINE, "outline", "");
    put_digest(out, rfs_outline_digest(tree->collection));
    if (!tree->collection->is_lazy) {
        rfs_json_member(out, RFS_JSON_INLINE, "records", "");
        put_digest(out, rfs_records_digest(tree->collection));
    }
    rfs_put_text(out, "}");
    return true;
}

static bool answer_sample(Exchange *exchange, GError **error)
{
    RfsDigest digest;

    if (!rfs_sample_digest(exchange->offer->tree->collection, &digest, error))
        return false;
    put_digest(exchange->text, digest);
    return true;
}

static bool put_size(GString *out, const RfsNode *node, GError **error)
{
    uint64_t size;

    if (!node->is_file)
        rfs_put_text(out, "null");
    else if (rfs_file_size(&node->file, &size, error))
        rfs_put_decimal(out, size, 0);
    else
        return false;
    return true;
}

static bool answer_stat(Exchange *exchange, GError **error)
{
    return put_size(exchange->text, &exchange->node, error);
}

typedef struct {
    Exchange *exchange;
    uint64_t count, next;
    GError *error;
} Page;

static bool put_entry(void *data, uint64_t number, const char *name, bool is_folder)
{
    Page *page = data;
    GString *out = page->exchange->text;
    g_auto(RfsNode) node = {rfs_folder_ref(page->exchange->node.folder)};

    if (page->count++ == MAX_LISTED) {
        page->next = number;
        return false;
    }
    rfs_json_member(out, RFS_JSON_INLINE, name, "");
    if (page->exchange->request.count && !is_folder && !rfs_node_descend(&node, name, &page->error))
        return false;
    return put_size(out, &node, &page->error);
}

/* Some entries from the number `first` on, and then the next number or 0. If `count` is set, each
 * name has its VERB_STAT. */
static bool answer_list(Exchange *exchange, GError **error)
{
    Page page = {exchange};

    if (exchange->node.is_file)
        return refuse(exchange, ENOTDIR, "a file", error);
    rfs_put_text(exchange->text, "[{");
    if (!rfs_folder_list(exchange->node.folder,
                         &(RfsListing){exchange->request.first, put_entry, &page}, error))
        return false;
    rfs_put_decimal(g_string_append(exchange->text, "},"), page.next, 0);
    rfs_put_text(exchange->text, "]");
    return !page.error || rfs_fail_with(error, &page.error);
}

static bool answer_read(Exchange *exchange, GError **error)
{
    const Request *request = &exchange->request;

    if (!exchange->node.is_file)
        return refuse(exchange, EISDIR, "a folder", error);
    return rfs_file_output(&exchange->node.file, exchange->node.folder, exchange->request.client,
                           MIN(request->first, INT64_MAX / 2), MIN(request->count, MAX_READ_SIZE),
                           &exchange->output, error);
}

static bool count_view(const Exchange *exchange, uint64_t *count, GError **error)
{
    if (exchange->node.is_file || !rfs_folder_is_view(exchange->node.folder))
        return refuse(exchange, ENOTDIR, "no view, so it has no records", error);
    return rfs_view_count(exchange->node.folder->view, count, error);
}

static bool answer_count(Exchange *exchange, GError **error)
{
    uint64_t count;

    if (!count_view(exchange, &count, error))
        return false;
    rfs_put_decimal(exchange->text, count, 0);
    return true;
}

/* The table of record_batch.h, the number of its rows, and how much of the shared memory it uses.
 */
static bool answer_records(Exchange *exchange, GError **error)
{
    RfsBatchRequest batch = {exchange->node.folder,   exchange->request.client, exchange->positions,
                             exchange->request.count, channel_reserve,          exchange->channel};

    rfs_put_text(exchange->text, "[");
    if (!count_view(exchange, &(uint64_t){0}, error) ||
        !rfs_read_record_batch(&batch, exchange->text, error))
        return false;
    g_string_append_printf(exchange->text, ",%zu,%zu]", batch.count, batch.size);
    return true;
}

static bool (*const answers[])(Exchange *exchange, GError **error) = {
    [VERB_HELLO] = answer_hello,   [VERB_SAMPLE] = answer_sample,   [VERB_STAT] = answer_stat,
    [VERB_LIST] = answer_list,     [VERB_READ] = answer_read,       [VERB_COUNT] = answer_count,
    [VERB_RANGE] = answer_records, [VERB_RECORDS] = answer_records,
};

static bool answer(Exchange *exchange, GError **error)
{
    const Offer *offer = exchange->offer;
    Verb verb = exchange->request.verb;

    if (!offer->tree) {
        g_propagate_error(error, g_error_copy(offer->failure));
        return false;
    }
    if (verb >= VERB_STAT) {
        g_auto(RfsNode) last G_GNUC_UNUSED = exchange->node;

        if (!rfs_tree_resolve(offer->tree, exchange->path->str, &exchange->node, error))
            return false;
    }
    return answers[verb](exchange, error);
}

static bool receive_positions(Exchange *exchange)
{
    const Request *request = &exchange->request;

    if (!request->count || request->count > RFS_MAX_BATCH_ROWS)
        return false;
    for (size_t i = 0; i < request->count; i++)
        exchange->positions[i] = request->first + i;
    return request->verb == VERB_RANGE || channel_receive(exchange->channel, exchange->positions,
                                                          request->count * sizeof(uint64_t));
}

static bool receive_request(Exchange *exchange)
{
    Request *request = &exchange->request;

    if (!channel_receive(exchange->channel, request, sizeof *request) ||
        request->verb >= G_N_ELEMENTS(answers) || request->path_size > MAX_PATH_SIZE)
        return false;
    g_string_set_size(exchange->path, request->path_size);
    return channel_receive(exchange->channel, exchange->path->str, request->path_size) &&
           (request->verb < VERB_RANGE || receive_positions(exchange));
}

static int status_of(const GError *error)
{
    if (error->domain == CLIENT_ERROR)
        return error->code;
    if (error->domain == G_OPTION_ERROR)
        return ENOPROTOOPT;
    return g_error_matches(error, RFS_ERROR, RFS_ERROR_USAGE) ? EINVAL : rfs_errno_of(error);
}

static bool send_text(Exchange *exchange, int64_t status, const char *text)
{
    return channel_reply(exchange->channel, status, &(struct iovec){(char *)text, strlen(text)}, 1);
}

static bool send_messages(Exchange *exchange)
{
    for (;;) {
        g_autofree char *message = console_take_message();

        if (!message)
            return true;
        if (!send_text(exchange, REPLY_MESSAGE, message))
            return false;
    }
}

static bool send_reply(Exchange *exchange, const GError *error)
{
    if (error) {
        rfs_put_printable(g_string_truncate(exchange->text, 0), rfs_bytes_of_text(error->message));
        return send_text(exchange, status_of(error), exchange->text->str);
    }
    if (exchange->request.verb == VERB_READ)
        return channel_reply(exchange->channel, REPLY_ANSWER, exchange->output.parts,
                             exchange->output.count);
    return send_text(exchange, REPLY_ANSWER, exchange->text->str);
}

static bool handle_request(Exchange *exchange)
{
    g_autoptr(GError) error = NULL;

    g_string_truncate(exchange->text, 0);
    exchange->output = (RfsOutput){.is_for_user_memory = true};

    bool is_answered = answer(exchange, &error);
    bool is_sent = !exchange->channel->has_left && send_messages(exchange) &&
                   send_reply(exchange, is_answered ? NULL : error);
    rfs_output_clear(&exchange->output);
    return is_sent;
}

void answer_client(const Offer *offer, Channel *channel)
{
    g_autoptr(GString) path = g_string_new(NULL), text = g_string_new(NULL);
    Exchange exchange = {offer, channel, .path = path, .text = text};

    rfs_cancel_set(&channel->cancel);
    if (receive_request(&exchange) && exchange.request.verb == VERB_HELLO &&
        strcmp(path->str, offer->secret) == 0 && channel_share_memory(channel))
        while (handle_request(&exchange) && receive_request(&exchange))
            continue;
    rfs_cancel_set(NULL);
    rfs_node_clear(&exchange.node);
}
