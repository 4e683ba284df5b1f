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

int rfs_errno_of(const GError *error)
{
    switch (error->domain == RFS_ERROR ? (RfsErrorCode)error->code : RFS_ERROR_IO) {
    case RFS_ERROR_PATH:
        return ENOENT;
    case RFS_ERROR_LONG_NAME:
        return ENAMETOOLONG;
    case RFS_ERROR_LIMIT:
        return EOVERFLOW;
    case RFS_ERROR_MEMORY:
        return ENOMEM;
    case RFS_ERROR_CANCELLED:
        return ENOTCONN; /* the mount is ending, and its caller would retry EINTR */
    default:
        return EIO;
    }
}
