#include "remote/refusal.h"

#include "remote/url.h"

/* Codes of S3 and GCS that come with a status of 400 or 403, but are no fault of the credentials.
 */
static const struct {
    const char *code, *advice;
} other_causes[] = {
    {"RequestTimeTooSkewed", "this machine's clock is too far from the server's; set it right"},
    {"InvalidObjectState", "it is archived, as in Glacier; restore it first"},
    {"AllAccessDisabled", "the service has disabled all access to it; ask its owner"},
    {"AccountProblem", "the service has a problem with the account, such as its billing"},
    {"UserProjectMissing",
     "it is a requester-pays bucket; name the project that pays with --billing-project"},
    {"UserProjectInvalid", "check the project that --billing-project names"},
    {"UserProjectAccountProblem", "the project of --billing-project needs a billing account"},
    {"UserProjectAccessDenied",
     "you need the permission serviceusage.services.use in the project of --billing-project"},
};

static char *code_of(const RfsReply *reply)
{
    return rfs_find_in(reply->body->str, "<Code>([A-Za-z]{1,40})<");
}

static const char *advice_for_other_cause(const char *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(other_causes); i++)
        if (g_strcmp0(code, other_causes[i].code) == 0)
            return other_causes[i].advice;
    return NULL;
}

bool rfs_reply_blames_credentials(const RfsReply *reply)
{
    g_autofree char *code = code_of(reply);

    if (reply->status == 400)
        return g_strv_contains(
            (const char *[]){"ExpiredToken", "InvalidToken", "TokenRefreshRequired", NULL},
            code ? code : "");
    return (reply->status == 401 || reply->status == 403) && !advice_for_other_cause(code);
}

bool rfs_reply_is_transient(const RfsReply *reply)
{
    return reply->status == 408 || reply->status == 429 ||
           (reply->status >= 500 && reply->status != 501);
}

/* S3 refuses a request that does not offer to pay just as it does one that lacks the right. */
static char *advice_on_credentials(const RfsSite *site, const char *code, bool was_signed)
{
    bool may_want_pay = site->service->has_regions && !site->context->options.requester_pays &&
                        g_strcmp0(code, "AccessDenied") == 0;

    return g_strconcat(
        was_signed ? "the credentials were refused. Try --anonymous if it is public, or: "
                   : "it takes credentials: ",
        site->service->how_to_log_in,
        may_want_pay ? ". A requester-pays bucket also takes --requester-pays" : "", NULL);
}

static char *advice_for(const RfsSite *site, const RfsReply *reply, const char *code,
                        bool was_signed)
{
    if (rfs_reply_blames_credentials(reply))
        return advice_on_credentials(site, code, was_signed);
    if (reply->status == 404)
        return g_strconcat("check the name",
                           site->service->is_hub ? ", and the token if it is private" : "", NULL);
    if (site->service->has_regions &&
        (reply->status == 301 || g_strcmp0(code, "AuthorizationHeaderMalformed") == 0))
        return g_strdup("the bucket is in another region, so name that in AWS_REGION");
    return g_strdup(advice_for_other_cause(code));
}

void rfs_explain_reply(const RfsSite *site, const RfsReply *reply, bool was_signed, GError **error)
{
    g_autofree char *code = code_of(reply), *advice = advice_for(site, reply, code, was_signed);
    bool is_withheld = reply->status == 403 || reply->status == 404 || reply->status == 410;

    if (reply->status == 412)
        g_set_error(error, RFS_ERROR, RFS_ERROR_WITHHELD, RFS_HAS_CHANGED);
    else
        g_set_error(error, RFS_ERROR, is_withheld ? RFS_ERROR_WITHHELD : RFS_ERROR_IO,
                    "HTTP %ld%s%s%s%s", reply->status, code ? " " : "", code ? code : "",
                    advice ? "; " : "", advice ? advice : "");
}
