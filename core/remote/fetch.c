#include "remote/fetch.h"

#include "base/cancel.h"
#include "base/lock.h"
#include "remote/refusal.h"
#include "remote/signature.h"
#include "remote/site.h"
#include "remote/url.h"

#define MAX_REDIRECTS 5
#define FIRST_PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (10 * G_TIME_SPAN_SECOND)
#define LONG_ASKED_PAUSE 3      /* seconds */
#define LONGEST_ASKED_PAUSE 300 /* seconds */

typedef struct {
    RfsSite *site;
    const RfsGet *get;
    RfsReply *reply;
    char *redirected_to; /* NULL for the first address */
    char *url, *region;  /* of the last request */
    unsigned generation; /* of its credentials */
    bool was_signed, has_renewed;
    unsigned redirects, retries;
} Fetching;

static void clear_fetching(Fetching *fetching)
{
    g_free(fetching->redirected_to);
    g_free(fetching->url);
    g_free(fetching->region);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetching, clear_fetching)

/* Call with the lock held. */
static void authorize(const RfsSite *site, const char *url, GPtrArray *headers)
{
    const RfsOptions *options = &site->context->options;

    if (site->service->has_regions)
        rfs_sign(headers, url, &site->credentials, site->region, options->requester_pays);
    else
        g_ptr_array_add(headers,
                        g_strconcat("Authorization: Bearer ", site->credentials.token, NULL));
    if (site->service == &rfs_service_gcs && options->billing_project)
        g_ptr_array_add(headers,
                        g_strconcat("x-goog-user-project: ", options->billing_project, NULL));
}

static bool address(Fetching *fetching, GPtrArray *headers, GError **error)
{
    RfsSite *site = fetching->site;
    const char *url = fetching->redirected_to ? fetching->redirected_to : fetching->get->url;
    RFS_LOCK(&site->lock);

    if (!rfs_site_prepare_credentials(site, error))
        return false;
    g_free(fetching->url);
    g_free(fetching->region);
    fetching->url = url ? g_strdup(url) : g_strconcat(site->base, fetching->get->path, NULL);
    fetching->region = g_strdup(site->region);
    fetching->generation = site->generation;
    fetching->was_signed =
        rfs_credentials_exist(&site->credentials) && rfs_have_one_origin(fetching->url, site->base);
    if (fetching->was_signed)
        authorize(site, fetching->url, headers);
    return true;
}

static RfsHttpOutcome send_request(Fetching *fetching, GError **error)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    const RfsGet *get = fetching->get;

    for (const char *const *line = get->lines; *line; line++)
        g_ptr_array_add(headers, g_strdup(*line));
    g_ptr_array_add(
        headers,
        g_strconcat("Accept-Encoding: ",
                    get->sink && fetching->site->service->wants_gzip ? "gzip" : "identity", NULL));
    if (!address(fetching, headers, error))
        return RFS_HTTP_FAILED;

    RfsHttpRequest request = {fetching->url, headers, fetching->site->ca_bundle, get->sink,
                              get->is_head};
    return rfs_http_send(fetching->site->http, &request, fetching->reply, error);
}

static bool move_to_its_region(const Fetching *fetching)
{
    RfsSite *site = fetching->site;
    char *in_header = rfs_find_in(rfs_reply_header(fetching->reply, "x-amz-bucket-region"),
                                  "^([a-z0-9-]{1,32})$");
    g_autofree char *region =
        in_header ? in_header
                  : rfs_find_in(fetching->reply->body->str, "<Region>([a-z0-9-]{1,32})<");
    RFS_LOCK(&site->lock);

    if (!site->service->has_regions || !region || strcmp(region, fetching->region) == 0)
        return false;
    g_free(site->region);
    site->region = g_steal_pointer(&region);
    return site->service->configure(site, NULL);
}

static bool follow(Fetching *fetching, const char *location, GError **error)
{
    g_autofree char *target = g_uri_resolve_relative(
        fetching->url, location, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);

    if (!target ||
        !(g_str_has_prefix(target, "https://") ||
          (g_str_has_prefix(target, "http://") && g_str_has_prefix(fetching->url, "http://"))))
        return rfs_fail(error, RFS_ERROR_IO,
                        "it redirects to an address that is less secure, or not of the web");
    fetching->reply->target = g_strdup(target);
    g_free(fetching->redirected_to);
    fetching->redirected_to = g_steal_pointer(&target);
    return true;
}

/* Decides what a reply that is no success calls for. RFS_HTTP_ANSWERED is to ask again at once. */
static RfsHttpOutcome react(Fetching *fetching, GError **error)
{
    long status = fetching->reply->status;
    const char *location = rfs_reply_header(fetching->reply, "location");

    if ((status == 301 || status == 307 || status == 400) && move_to_its_region(fetching))
        return RFS_HTTP_ANSWERED;
    if (status / 100 == 3 && location)
        return follow(fetching, location, error) ? RFS_HTTP_ANSWERED : RFS_HTTP_FAILED;
    if (rfs_reply_blames_credentials(fetching->reply) && fetching->was_signed &&
        !fetching->has_renewed) {
        if (!rfs_site_replace_credentials(fetching->site, fetching->generation,
                                          &fetching->has_renewed, error))
            return RFS_HTTP_FAILED;
        if (fetching->has_renewed)
            return RFS_HTTP_ANSWERED;
    }
    rfs_explain_reply(fetching->site, fetching->reply, fetching->was_signed, error);
    return rfs_reply_is_transient(fetching->reply) ? RFS_HTTP_MAY_RETRY : RFS_HTTP_FAILED;
}

/* In seconds. The Hub sends RateLimit with every reply, and its `t` is when the quota is renewed.
 * That is a reason to wait only if the quota is spent. */
static int64_t asked_pause(const RfsReply *reply)
{
    const char *quota = rfs_reply_header(reply, "ratelimit");
    g_autofree char *asked = rfs_find_in(rfs_reply_header(reply, "retry-after"), "^(\\d{1,9})$");

    if (!asked && reply->status == 429)
        asked = rfs_find_in(quota, "\\br=0;\\s*t=(\\d{1,9})");
    if (!asked || reply->status / 100 == 2)
        return 0;
    return MIN(g_ascii_strtoll(asked, NULL, 10), LONGEST_ASKED_PAUSE);
}

static int64_t pause_for(const Fetching *fetching)
{
    int64_t longest = MIN(FIRST_PAUSE << MIN(fetching->retries, 10), LONGEST_PAUSE);
    int64_t asked = asked_pause(fetching->reply);

    if (asked >= LONG_ASKED_PAUSE)
        g_message("%s: the server asks for a pause, so the next try is in %d seconds",
                  fetching->get->subject, (int)asked);
    return asked * G_TIME_SPAN_SECOND + (int64_t)(g_random_double_range(0.5, 1) * (double)longest);
}

/* Only this request pauses. A server that wants fewer requests tells each of them so. */
static bool pause_before_retry(Fetching *fetching, GError **error)
{
    int64_t end = g_get_monotonic_time() + pause_for(fetching);

    for (int64_t left; (left = end - g_get_monotonic_time()) > 0;
         g_usleep((gulong)MIN(left, FIRST_PAUSE)))
        if (!rfs_keep_waiting(error))
            return false;
    rfs_count(fetching->site->context, RFS_COUNTER_HTTP_RETRIES, 1);
    g_clear_pointer(&fetching->redirected_to, g_free);
    fetching->redirects = 0;
    fetching->retries++;
    return true;
}

bool rfs_fetch(RfsSite *site, const RfsGet *get, RfsReply *reply, GError **error)
{
    g_auto(Fetching) fetching = {site, get, reply};

    for (;;) {
        g_autoptr(GError) cause = NULL;
        RfsHttpOutcome outcome = send_request(&fetching, &cause);

        if (outcome == RFS_HTTP_ANSWERED && reply->status / 100 == 2)
            return true;
        if (outcome == RFS_HTTP_ANSWERED)
            outcome = react(&fetching, &cause);
        if (reply->target && get->final_header && rfs_reply_header(reply, get->final_header))
            return true;
        if (outcome == RFS_HTTP_ANSWERED && fetching.redirects++ == MAX_REDIRECTS)
            return rfs_fail(error, RFS_ERROR_IO, "%s: it is past the limit of %d redirects",
                            get->subject, MAX_REDIRECTS);
        if (outcome == RFS_HTTP_ANSWERED)
            continue;
        if (outcome == RFS_HTTP_FAILED)
            return rfs_fail(error, cause->code, "%s: %s", get->subject, cause->message);
        if (fetching.retries == site->context->options.retries)
            return rfs_fail(error, RFS_ERROR_IO, "%s: %s (after %u retries)", get->subject,
                            cause->message, fetching.retries);
        if (!pause_before_retry(&fetching, error))
            return false;
    }
}
