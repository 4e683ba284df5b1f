#pragma once

#include <glib.h>

/* Holds a GMutex to the end of the enclosing block. */
#define RFS_LOCK(mutex) g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(mutex)
