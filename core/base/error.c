#include "base/error.h"

GQuark rfs_error_quark(void)
{
    return g_quark_from_static_string("recordfs-error");
}

void rfs_set_system_error(GError **error, RfsErrorCode code, const char *format, ...)
{
    const char *reason = g_strerror(errno);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *subject = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, RFS_ERROR, code, "%s: %s", subject, reason);
}
