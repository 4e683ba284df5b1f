/* Amazon S3 and its kin. A bucket's address is the one that botocore would choose. */
#include "remote/aws_profile.h"
#include "remote/environment.h"
#include "remote/service.h"
#include "remote/url.h"

/* By how the names of their regions begin. The last is for all others. */
static const struct {
    const char *prefix, *domain;
} partitions[] = {
    {"cn-", "amazonaws.com.cn"},   {"eusc-", "amazonaws.eu"},      {"us-iso-", "c2s.ic.gov"},
    {"us-isob-", "sc2s.sgov.gov"}, {"us-isof-", "csp.hci.ic.gov"}, {"eu-isoe-", "cloud.adc-e.uk"},
    {"", "amazonaws.com"},
};

static bool is_true(const char *setting)
{
    return setting && g_ascii_strcasecmp(setting, "true") == 0;
}

static char *configured_endpoint(const RfsAwsProfile *profile)
{
    const char *endpoint =
        rfs_first_set((const char *[]){"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", NULL});

    if (!endpoint)
        endpoint = g_hash_table_lookup(profile->services, "s3.endpoint_url");
    if (is_true(rfs_aws_setting(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                                "ignore_configured_endpoint_urls")))
        return NULL;

    g_autofree char *word =
        rfs_first_word(endpoint ? endpoint : rfs_aws_setting(profile, NULL, "endpoint_url"));
    return word ? rfs_endpoint_url(word) : NULL;
}

static char *amazon_endpoint(const RfsAwsProfile *profile, const char *region)
{
    const char *dual = rfs_aws_setting(profile, NULL, "s3.use_dualstack_endpoint");
    bool is_fips = is_true(rfs_aws_setting(profile, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint"));
    bool is_dual = is_true(dual) || is_true(rfs_aws_setting(profile, "AWS_USE_DUALSTACK_ENDPOINT",
                                                            "use_dualstack_endpoint"));
    size_t i = 0;

    while (!g_str_has_prefix(region, partitions[i].prefix))
        i++;
    return g_strdup_printf("https://s3%s%s.%s.%s", is_fips ? "-fips" : "",
                           is_dual ? ".dualstack" : "", region, partitions[i].domain);
}

/* A certificate covers only one more label, so a name with dots fits only without TLS. */
static bool fits_in_host(const char *bucket, const char *endpoint)
{
    g_autoptr(GUri) uri = g_uri_parse(endpoint, G_URI_FLAGS_ENCODED, NULL);

    return uri && !g_hostname_is_ip_address(g_uri_get_host(uri)) &&
           !g_hostname_is_ip_address(bucket) &&
           g_regex_match_simple("^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$", bucket, G_REGEX_RAW, 0) &&
           (!strchr(bucket, '.') || g_str_has_prefix(endpoint, "http://"));
}

static char *address_of(const RfsAwsProfile *profile, const char *bucket, const char *region)
{
    g_autofree char *style = rfs_first_word(rfs_aws_setting(profile, NULL, "s3.addressing_style"));
    g_autofree char *endpoint = configured_endpoint(profile);
    bool is_virtual = endpoint ? g_strcmp0(style, "virtual") == 0 : g_strcmp0(style, "path") != 0;

    if (!endpoint)
        endpoint = amazon_endpoint(profile, region);
    if (!is_virtual || !fits_in_host(bucket, endpoint))
        return g_strjoin("/", endpoint, bucket, NULL);

    const char *host = rfs_url_authority(endpoint);
    return g_strdup_printf("%.*s%s.%s", (int)(host - endpoint), endpoint, bucket, host);
}

static char *region_of(const RfsAwsProfile *profile)
{
    const char *variable = rfs_environment("AWS_REGION") ? "AWS_REGION" : "AWS_DEFAULT_REGION";
    char *region = rfs_first_word(rfs_aws_setting(profile, variable, "region"));

    return region ? region : g_strdup("us-east-1");
}

static bool configure(RfsSite *site, GError **error)
{
    const char *bucket = rfs_url_authority(site->name);
    g_auto(RfsAwsProfile) profile = {0};

    if (g_str_has_suffix(bucket, "--x-s3") || g_str_has_suffix(bucket, "--xa-s3"))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s is a directory bucket (S3 Express One Zone), which recordfs cannot "
                        "read; mount it with mountpoint-s3, and give that folder",
                        site->name);
    if (!rfs_aws_profile_read(&profile, error))
        return false;

    const char *bundle = rfs_aws_setting(&profile, "AWS_CA_BUNDLE", "ca_bundle");
    if (!site->region) { /* the first time */
        site->region = region_of(&profile);
        site->ca_bundle = bundle ? rfs_expand_home(bundle) : NULL;
    }
    g_free(site->base);
    site->base = address_of(&profile, bucket, site->region);
    return true;
}

const RfsService rfs_service_s3 = {
    "s3",
    1,
    "s3://BUCKET/PATH",
    configure,
    rfs_find_aws_credentials,
    "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    {"AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE"},
    .has_regions = true,
    .list = rfs_list_bucket};
