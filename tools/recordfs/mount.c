/* mount and unmount. */
#include "commands.h"

#include "base/text.h"
#include "describe.h"
#include "fs/mountpoint.h"
#include "fs/session.h"
#include "remote/url.h"

static void say_mounted(const RfsCollection *collection, const char *mountpoint)
{
    g_autofree char *size = describe_size(collection), *splits = describe_splits(collection);
    g_autoptr(GString) damaged = g_string_new(NULL), skipped = g_string_new(NULL);

    say_problems(collection);
    rfs_put_quantity(damaged, collection->damaged_count, "damaged record");
    if (collection->damaged_count)
        g_message("%s will read as I/O errors; intact/ is the view without them", damaged->str);
    rfs_put_quantity(skipped, collection->notes.skipped->len, "other file");
    if (collection->notes.skipped->len)
        g_message("skipped %s; recordfs info says which", skipped->str);
    g_message("mounted %s on %s", size, mountpoint);
    if (collection->is_lazy)
        g_message("each shard is indexed when it is first read; --scan indexes all at the start");
    if (splits)
        g_message("splits: %s", splits);
    for (unsigned i = 0; i < collection->notes.remarks->len; i++)
        g_message("%s", (const char *)collection->notes.remarks->pdata[i]);
}

static bool serve(const Arguments *arguments, const char *mountpoint, const char *as_typed,
                  const Background *background, GError **error)
{
    const char *first = arguments->operands[0];
    g_autofree char *name =
        rfs_is_url(first) ? rfs_without_secrets(first) : g_canonicalize_filename(first, NULL);
    g_autoptr(RfsTree) tree = NULL;
    g_autoptr(RfsSession) session =
        rfs_session_new(mountpoint, name, arguments->fuse_options, error);

    if (!session || !(tree = rfs_tree_open(&arguments->options, arguments->operands, error)) ||
        !rfs_session_mount(session, tree, error))
        return false;
    say_mounted(tree->collection, as_typed);
    if (background)
        background_detach(background);
    return rfs_session_run(session, error);
}

Status serve_mount(const Arguments *arguments, const char *mountpoint, const char *as_typed,
                   const Background *background)
{
    g_autoptr(GError) error = NULL;
    return serve(arguments, mountpoint, as_typed, background, &error) ? STATUS_DONE
                                                                      : console_fail(error);
}

Status run_mount(Arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *as_typed = g_steal_pointer(&arguments->operands[--arguments->operand_count]);
    g_autofree char *mountpoint = rfs_mountpoint_check(as_typed, &error);
    Background background = {0};
    Status status;

    if (!mountpoint)
        return console_fail(error);
    if (arguments->foreground)
        return serve_mount(arguments, mountpoint, as_typed, NULL);
    return background_fork(&background, mountpoint, &status)
               ? serve_mount(arguments, mountpoint, as_typed, &background)
               : status;
}

Status run_unmount(Arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    return rfs_unmount(arguments->operands[0], false, &error) ? STATUS_DONE : console_fail(error);
}
