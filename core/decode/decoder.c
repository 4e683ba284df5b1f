#include "decode/decoder.h"

#include "base/files.h"
#include "decode/message_decoder.h"
#include "decode/raw_decoder.h"

#include <unistd.h>

static GBytes *read_set(const char *path, GError **error)
{
    size_t size;
    char *content = rfs_read_small_file(path, &size, error);

    return content ? g_bytes_new_take(content, size) : NULL;
}

/* protoc matches a file to its import paths by their text, so all are made absolute. */
static void add_path(GPtrArray *command, const char *option, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_ptr_array_add(command, g_strconcat(option, absolute, NULL));
}

static const char *advice_for(const char *complaint)
{
    if (strstr(complaint, "Import "))
        return " --proto-path DIR says where imports are";
    return strstr(complaint, "Expected top-level statement")
               ? " If it names an edition, it needs protoc 27 or later"
               : "";
}

static bool compile(const char *path, char *const *import_paths, const char *output, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(path), *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status;

    g_ptr_array_add(command, g_strdup("protoc"));
    g_ptr_array_add(command, g_strdup("--include_imports"));
    for (; import_paths && *import_paths; import_paths++)
        add_path(command, "--proto_path=", *import_paths);
    add_path(command, "--proto_path=", folder);
    add_path(command, "--descriptor_set_out=", output);
    add_path(command, "", path);
    g_ptr_array_add(command, NULL);
    if (!g_spawn_sync(NULL, (char **)command->pdata, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &complaint, &status, &cause))
        return rfs_fail(error, RFS_ERROR_SOURCE,
                        "%s needs protoc; install that, or give a descriptor set (%s)", path,
                        cause->message);
    return status == 0 ||
           rfs_fail(error, RFS_ERROR_SOURCE, "protoc cannot compile %s: %.500s%s", path,
                    g_strdelimit(g_strstrip(complaint), "\n", ' '), advice_for(complaint));
}

/* The FileDescriptorSet in a file, or the one that protoc makes of a .proto. `import_paths` may be
 * NULL. */
static GBytes *read_descriptor_set(const char *path, char *const *import_paths, GError **error)
{
    g_autofree char *output = NULL;

    if (!g_str_has_suffix(path, ".proto"))
        return read_set(path, error);

    int fd = g_file_open_tmp("recordfs-XXXXXX", &output, error);
    if (fd < 0)
        return NULL;
    close(fd);
    GBytes *set = compile(path, import_paths, output, error) ? read_set(output, error) : NULL;
    unlink(output);
    return set;
}

static RfsDecoder *new_described(const RfsOptions *options, GError **error)
{
    g_autoptr(GBytes) set = read_descriptor_set(options->proto, options->proto_paths, error);
    if (!set)
        return NULL;

    RfsDecoder *decoder = rfs_message_decoder_new(
        rfs_bytes(g_bytes_get_data(set, NULL), g_bytes_get_size(set)), options->message, error);
    if (!decoder)
        g_prefix_error(error, "--proto %s: ", options->proto);
    return decoder;
}

RfsDecoder *rfs_decoder_new(const RfsOptions *options, GError **error)
{
    if (options->proto)
        return new_described(options, error);
    if (options->proto_paths)
        return rfs_fail_null(error, RFS_ERROR_USAGE, "--proto-path needs --proto FILE");
    if (options->message && strcmp(options->message, "raw") != 0)
        return rfs_fail_null(error, RFS_ERROR_USAGE,
                             "--message %s needs --proto FILE; only --message raw needs none",
                             options->message);
    if (options->message)
        return rfs_raw_decoder_new();
    return rfs_example_decoder_new();
}

RfsDecoder *rfs_example_decoder_new(void)
{
    RfsDecoder *decoder = g_new(RfsDecoder, 1);

    *decoder = rfs_example_decoder;
    decoder->plural = g_strdup(decoder->plural);
    return decoder;
}

void rfs_decoder_free(RfsDecoder *decoder)
{
    g_clear_pointer(&decoder->descriptors, rfs_descriptors_free);
    g_free(decoder->plural);
    g_free(decoder);
}
