#include "remote/credentials.h"

#include "base/text.h"
#include "remote/aws_profile.h"
#include "remote/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_SECONDS 60
#define PIPE_CAPACITY 65536

void rfs_credentials_clear(RfsCredentials *credentials)
{
    g_free(credentials->key_id);
    g_free(credentials->secret);
    g_free(credentials->token);
    *credentials = (RfsCredentials){0};
}

static void limit_child(void *unused)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(MAX_SECONDS);
}

/* NULL if the command is missing or fails. What it says then may have secrets in it. Its output is
 * taken once it has ended, since something that it leaves behind may hold the pipe open. */
static char *output_of(const char *command)
{
    g_auto(GStrv) words = NULL;
    int child, output, status;
    char text[PIPE_CAPACITY];

    if (!g_shell_parse_argv(command, NULL, &words, NULL) ||
        !g_spawn_async_with_pipes(NULL, words, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL |
                                      G_SPAWN_DO_NOT_REAP_CHILD,
                                  limit_child, NULL, &child, NULL, &output, NULL, NULL))
        return NULL;

    bool ok = TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0 &&
              fcntl(output, F_SETFL, O_NONBLOCK) == 0;
    ssize_t size = ok ? read(output, text, sizeof text) : -1;
    close(output);
    return size < 0 ? NULL : g_strndup(text, (size_t)size);
}

static char *field_of(const json_t *object, const char *key)
{
    return rfs_first_word(json_string_value(json_object_get(object, key)));
}

static bool run_aws_process(const char *command, RfsCredentials *credentials)
{
    g_autofree char *output = output_of(command);
    json_t *json = json_loads(output ? output : "", 0, NULL);
    g_autofree char *expiry = field_of(json, "Expiration");
    g_autoptr(GDateTime) time = expiry ? g_date_time_new_from_iso8601(expiry, NULL) : NULL;

    *credentials = (RfsCredentials){
        field_of(json, "AccessKeyId"), field_of(json, "SecretAccessKey"),
        field_of(json, "SessionToken"), time ? g_date_time_to_unix(time) * G_TIME_SPAN_SECOND : 0};
    json_decref(json);
    if (!credentials->key_id || !credentials->secret)
        rfs_credentials_clear(credentials);
    return credentials->key_id;
}

/* Its versions differ in which variable names the profile if both are set. */
static bool ask_aws_cli(const RfsAwsProfile *profile, RfsCredentials *credentials)
{
    g_autofree char *name = g_shell_quote(profile->name ? profile->name : "");
    g_autofree char *command =
        g_strconcat(profile->name ? "env AWS_PROFILE=" : "", profile->name ? name : "",
                    " aws configure export-credentials --format process", NULL);

    return run_aws_process(command, credentials);
}

/* In a section of a profile, or in the environment if that is NULL. */
static char *aws_key(GHashTable *section, const char *key)
{
    g_autofree char *variable = g_ascii_strup(key, -1);
    return rfs_first_word(section ? g_hash_table_lookup(section, key) : g_getenv(variable));
}

/* All parts come from one place. */
static bool take_aws_keys(GHashTable *section, RfsCredentials *credentials)
{
    if (!(credentials->key_id = aws_key(section, "aws_access_key_id")))
        return false;
    credentials->secret = aws_key(section, "aws_secret_access_key");
    if (!(credentials->token = aws_key(section, "aws_security_token")))
        credentials->token = aws_key(section, "aws_session_token");
    return true;
}

/* In botocore's order. */
static bool find_in_profile(const RfsAwsProfile *profile, RfsCredentials *credentials,
                            GError **error)
{
    const char *process = rfs_aws_setting(profile, NULL, "credential_process");
    bool has_role = rfs_aws_setting(profile, NULL, "role_arn");
    bool needs_cli = has_role || rfs_aws_setting(profile, NULL, "sso_account_id") ||
                     rfs_environment("AWS_WEB_IDENTITY_TOKEN_FILE");

    /* The keys of a profile with a role are only those with which to assume it. */
    if ((needs_cli && ask_aws_cli(profile, credentials)) || has_role ||
        take_aws_keys(profile->credentials, credentials))
        return true;
    if (process)
        return run_aws_process(process, credentials) ||
               rfs_fail(error, RFS_ERROR_IO,
                        "the profile's credential_process gave no keys; run it to see why");
    if (!take_aws_keys(profile->config, credentials) && !needs_cli)
        ask_aws_cli(profile, credentials);
    return true;
}

bool rfs_find_aws_credentials(RfsCredentials *credentials, GError **error)
{
    g_auto(RfsAwsProfile) profile = {0};
    bool is_of_environment = take_aws_keys(NULL, credentials);

    if (!is_of_environment &&
        !(rfs_aws_profile_read(&profile, error) && find_in_profile(&profile, credentials, error)))
        return false;
    return !credentials->key_id || credentials->secret ||
           rfs_fail(error, RFS_ERROR_IO, "%s",
                    is_of_environment
                        ? "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not"
                        : "the profile has an aws_access_key_id, but no aws_secret_access_key");
}

static char *token_from(const char *command)
{
    g_autofree char *output = output_of(command);
    return rfs_first_word(output);
}

bool rfs_find_google_credentials(RfsCredentials *credentials, GError **error)
{
    credentials->token = rfs_first_word(g_getenv("GCS_OAUTH_TOKEN"));
    if (!credentials->token)
        credentials->token = token_from("gcloud auth application-default print-access-token");
    if (!credentials->token)
        credentials->token = token_from("gcloud auth print-access-token");
    return true;
}

static char *hub_token_path(void)
{
    const char *home = rfs_environment("HF_HOME"), *path = rfs_environment("HF_TOKEN_PATH");
    g_autofree char *usual =
        home ? g_build_filename(home, "token", NULL)
             : g_build_filename(g_get_user_cache_dir(), "huggingface", "token", NULL);

    return rfs_expand_home(path ? path : usual);
}

bool rfs_find_hub_credentials(RfsCredentials *credentials, GError **error)
{
    credentials->token =
        rfs_first_word(rfs_first_set((const char *[]){"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", NULL}));
    if (credentials->token)
        return true;

    g_autofree char *path = hub_token_path();
    g_autofree char *text = rfs_read_text(path, NULL);
    credentials->token = rfs_first_word(text);
    return true;
}
