/* Data sets on the Hugging Face Hub. */
#include "remote/hub.h"

#include "base/cancel.h"
#include "base/lock.h"
#include "remote/environment.h"
#include "remote/fetch.h"
#include "remote/refusal.h"
#include "remote/url.h"

#include <jansson.h>

#define LINKED_ETAG "x-linked-etag"

static bool configure(RfsSite *site, GError **error)
{
    const char *endpoint = rfs_environment("HF_ENDPOINT");

    site->base = rfs_endpoint_url(endpoint ? endpoint : "https://huggingface.co");
    return true;
}

size_t rfs_hub_name_size(const char *url, size_t size)
{
    g_autofree char *name = rfs_find_in(
        url, "^(hf://datasets/[^/]+/[^/@]+@refs/(?:pr/\\d+|convert/[\\w.-]+))(?:/|\\z)");
    return name ? strlen(name) : size;
}

/* Appends /datasets/OWNER/NAME/`verb`/REVISION/PATH. A revision may have been typed with %2F. */
static void put_path(GString *out, const RfsSite *site, const char *verb, const char *commit,
                     const char *path)
{
    g_auto(GStrv) parts = g_strsplit(site->name + strlen("hf:/"), "@", 2);

    rfs_put_escaped(out, parts[0], "/");
    g_string_append_printf(out, "/%s/", verb);
    rfs_put_escaped(out, commit ? commit : parts[1] ? parts[1] : "main", "%");
    rfs_put_escaped(g_string_append(out, *path ? "/" : ""), path, "/");
}

static char *resolve_url(const RfsObject *object)
{
    GString *url = g_string_new(object->site->base);

    put_path(url, object->site, "resolve", object->commit, object->key);
    return g_string_free(url, false);
}

/* Call with the lock held. A file that the Hub serves itself is read from there. */
static bool keep_address(RfsObject *object, const RfsReply *reply, GError **error)
{
    const char *etag = reply->target ? rfs_reply_header(reply, LINKED_ETAG) : NULL;

    if (!object->etag && !object->size) { /* it is being described, since no listing gave it */
        rfs_object_set_etag(object, etag);
        object->is_weak = true;
    }
    if (etag && !rfs_object_has_etag(object, etag))
        return rfs_fail(error, RFS_ERROR_WITHHELD, "%s: " RFS_HAS_CHANGED, object->path);
    if (!object->commit)
        object->commit = g_strdup(rfs_reply_header(reply, "x-repo-commit"));
    g_free(object->address);
    object->address = etag ? g_strdup(reply->target) : resolve_url(object);
    object->is_vouched = etag;
    return true;
}

/* With a HEAD and no Range, as its own client does. Otherwise the address that it redirects to can
 * be signed for that range alone. It gives up the lock meanwhile. */
static bool ask_for_address(RfsObject *object, RfsReply *reply, GError **error)
{
    RfsSite *site = object->site;
    g_autofree char *url = resolve_url(object);
    RfsGet get = {object->path, .url = url, .is_head = true, .final_header = LINKED_ETAG};

    object->is_resolving = true;
    g_mutex_unlock(&site->lock);
    bool ok = rfs_fetch(site, &get, reply, error);
    g_mutex_lock(&site->lock);
    object->is_resolving = false;
    g_cond_broadcast(&site->resolved);
    return ok && keep_address(object, reply, error);
}

bool rfs_hub_resolve(RfsObject *object, RfsAddress *address, RfsReply *reply, GError **error)
{
    RfsSite *site = object->site;
    RFS_LOCK(&site->lock);

    if (g_strcmp0(object->address, address->url) == 0)
        g_clear_pointer(&object->address, g_free);
    while (object->is_resolving)
        if (!rfs_wait(&site->resolved, &site->lock, error))
            return false;
    if (!object->address && !ask_for_address(object, reply, error))
        return false;
    g_free(address->url);
    *address = (RfsAddress){g_strdup(object->address), object->is_vouched};
    return true;
}

static bool add_entry(RfsSite *site, const json_t *entry, RfsRemoteListing *listing)
{
    const char *type = json_string_value(json_object_get(entry, "type"));
    const char *path = json_string_value(json_object_get(entry, "path"));
    const json_t *size = json_object_get(entry, "size"), *large = json_object_get(entry, "lfs");
    const char *oid =
        json_string_value(json_object_get(json_is_object(large) ? large : entry, "oid"));

    if (g_strcmp0(type, "file") != 0)
        return type;
    if (!path || !*path || !oid || !json_is_integer(size) || json_integer_value(size) < 0)
        return false;

    RfsObject *object = rfs_object_new(site, path);
    object->size = (uint64_t)json_integer_value(size);
    rfs_object_set_etag(object, oid);
    object->is_weak = true; /* its stores have tags of their own */
    g_ptr_array_add(listing->objects, object);
    return true;
}

bool rfs_parse_hub_page(RfsSite *site, RfsBytes json, RfsRemoteListing *listing, GError **error)
{
    json_t *entries = json_loadb((const char *)json.data, json.size, 0, NULL);
    bool is_valid = json_is_array(entries);

    for (size_t i = 0; is_valid && i < json_array_size(entries); i++)
        is_valid = add_entry(site, json_array_get(entries, i), listing);
    json_decref(entries);
    return is_valid ||
           rfs_fail(error, RFS_ERROR_IO,
                    "%s: the reply is no listing of the Hub; check HF_ENDPOINT", site->name);
}

/* It lists whole folders. One that is not there is empty, as in a bucket, unless it is the
 * repository. */
static bool list_repository(RfsSite *site, RfsRemoteListing *listing, GError **error)
{
    const char *slash = strrchr(listing->prefix, '/');
    g_autofree char *folder =
        g_strndup(listing->prefix, slash ? (size_t)(slash - listing->prefix) : 0);
    g_autofree char *subject = g_strconcat("cannot list ", site->name, "/", folder, NULL),
                    *url = g_steal_pointer(&listing->next);
    g_autoptr(GString) path = g_string_new("/api");
    g_autoptr(GError) cause = NULL;
    g_auto(RfsReply) reply = {0};

    put_path(path, site, "tree", NULL, folder);
    rfs_put_text(path, listing->is_recursive ? "?recursive=true" : "");
    bool ok = rfs_fetch(site, &(RfsGet){subject, path->str, url}, &reply, &cause);
    listing->status = reply.status;
    if (!ok)
        return (reply.status == 404 && *folder && !url &&
                g_strcmp0(rfs_reply_header(&reply, "x-error-code"), "RepoNotFound") != 0 &&
                g_strcmp0(rfs_reply_header(&reply, "x-error-code"), "RevisionNotFound") != 0) ||
               rfs_fail_with(error, &cause);
    listing->next =
        rfs_find_in(rfs_reply_header(&reply, "link"), "<(https?://[^>]*)>\\s*;\\s*rel=\"?next");
    return rfs_parse_hub_page(site, rfs_bytes_of_string(reply.body), listing, error);
}

const RfsService rfs_service_hub = {"hf",
                                    3,
                                    "hf://datasets/OWNER/NAME[@REV]/PATH",
                                    configure,
                                    rfs_find_hub_credentials,
                                    "set HF_TOKEN, and accept the data set's terms if it has any",
                                    {"SSL_CERT_FILE"},
                                    .is_hub = true,
                                    .list = list_repository};
