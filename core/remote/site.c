#include "remote/site.h"

#include "base/cancel.h"
#include "base/lock.h"
#include "remote/environment.h"

#define RENEW_EARLY G_TIME_SPAN_MINUTE
#define RENEW_AT_MOST_EVERY (10 * G_TIME_SPAN_SECOND)

/* The service's own variables come first, but any will do. */
static char *ca_bundle_for(const RfsService *service)
{
    static const char *const any[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE",
                                      "AWS_CA_BUNDLE", NULL};
    const char *own = rfs_first_set(service->ca_variables);

    return g_strdup(own ? own : rfs_first_set(any));
}

RfsSite *rfs_site_new(const RfsService *service, RfsContext *context, RfsHttp *http,
                      const char *name, GError **error)
{
    g_autoptr(RfsSite) site = g_new(RfsSite, 1);

    *site = (RfsSite){service, context, http, g_strdup(name)};
    g_mutex_init(&site->lock);
    g_cond_init(&site->renewed);
    g_cond_init(&site->resolved);
    if (!service->configure(site, error))
        return NULL;
    if (!site->ca_bundle)
        site->ca_bundle = ca_bundle_for(service);
    return g_steal_pointer(&site);
}

void rfs_site_free(RfsSite *site)
{
    rfs_credentials_clear(&site->credentials);
    g_cond_clear(&site->renewed);
    g_cond_clear(&site->resolved);
    g_mutex_clear(&site->lock);
    g_free(site->name);
    g_free(site->ca_bundle);
    g_free(site->region);
    g_free(site->base);
    g_free(site);
}

static bool are_the_same(const RfsCredentials *a, const RfsCredentials *b)
{
    return !g_strcmp0(a->key_id, b->key_id) && !g_strcmp0(a->secret, b->secret) &&
           !g_strcmp0(a->token, b->token);
}

/* Gives up the lock meanwhile. The old credentials stay if it finds none. */
static bool renew(RfsSite *site, GError **error)
{
    g_auto(RfsCredentials) found = {0};

    site->is_renewing = true;
    g_mutex_unlock(&site->lock);
    bool ok = site->service->find_credentials(&found, error);
    g_mutex_lock(&site->lock);
    if (ok && (rfs_credentials_exist(&found) || !site->generation)) {
        RfsCredentials old = site->credentials;
        site->generation += !site->generation || !are_the_same(&found, &old);
        site->credentials = found;
        found = old;
    }
    site->renewed_at = g_get_monotonic_time();
    site->is_renewing = false;
    g_cond_broadcast(&site->renewed);
    return ok;
}

static bool expire_within(const RfsSite *site, int64_t span)
{
    return site->credentials.expires_at && site->credentials.expires_at - span < g_get_real_time();
}

static bool has_valid_credentials(const RfsSite *site)
{
    return site->generation && !expire_within(site, 0);
}

bool rfs_site_prepare_credentials(RfsSite *site, GError **error)
{
    if (site->context->options.anonymous || !site->service->find_credentials)
        return true;
    while (site->is_renewing && !has_valid_credentials(site))
        if (!rfs_wait(&site->renewed, &site->lock, error))
            return false;

    bool is_due =
        !site->generation || (expire_within(site, RENEW_EARLY) &&
                              g_get_monotonic_time() - site->renewed_at > RENEW_AT_MOST_EVERY);
    if (!is_due || site->is_renewing)
        return true;

    g_autoptr(GError) cause = NULL;
    return renew(site, &cause) || has_valid_credentials(site) || rfs_fail_with(error, &cause);
}

bool rfs_site_replace_credentials(RfsSite *site, unsigned refused, bool *has_others, GError **error)
{
    RFS_LOCK(&site->lock);
    int64_t last_renewal = site->renewed_at;

    if (site->generation == refused && !site->is_renewing && !renew(site, error))
        return false;
    while (site->generation == refused && site->renewed_at == last_renewal)
        if (!rfs_wait(&site->renewed, &site->lock, error))
            return false;
    *has_others = site->generation != refused;
    return true;
}

bool rfs_site_is_private(RfsSite *site)
{
    RFS_LOCK(&site->lock);
    return rfs_credentials_exist(&site->credentials);
}
