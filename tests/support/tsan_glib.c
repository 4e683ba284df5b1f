/* GLib builds its locks on raw futexes, which ThreadSanitizer cannot see. In that build the linker
 * sends our calls through these wrappers, which tell it what each one orders. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, cert-dcl*) */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_rw_lock_reader_lock, GRWLock *lock)
{
    __real_g_rw_lock_reader_lock(lock);
    __tsan_acquire(&lock->p);
}

/* A reader comes before later writers, but not before other readers. */
WRAP(void, g_rw_lock_reader_unlock, GRWLock *lock)
{
    __tsan_release(&lock->i);
    __real_g_rw_lock_reader_unlock(lock);
}

WRAP(void, g_rw_lock_writer_lock, GRWLock *lock)
{
    __real_g_rw_lock_writer_lock(lock);
    __tsan_acquire(&lock->p);
    __tsan_acquire(&lock->i);
}

WRAP(void, g_rw_lock_writer_unlock, GRWLock *lock)
{
    __tsan_release(&lock->p);
    __real_g_rw_lock_writer_unlock(lock);
}

WRAP(void, g_cond_wait, GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 deadline)
{
    __tsan_release(mutex);
    gboolean was_signalled = __real_g_cond_wait_until(condition, mutex, deadline);
    __tsan_acquire(mutex);
    return was_signalled;
}

WRAP(void, g_async_queue_push_front, GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    __real_g_async_queue_push_front(queue, item);
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    __real_g_async_queue_push(queue, item);
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_pop(queue);
    __tsan_acquire(queue);
    return item;
}

WRAP(void *, g_async_queue_try_pop, GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_try_pop(queue);
    __tsan_acquire(queue);
    return item;
}

typedef struct {
    GFunc run;
    void *data;
} Work;

static void run_task(void *task, void *data)
{
    Work *work = data;

    __tsan_acquire(task);
    work->run(task, work->data);
    __tsan_release(work);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc run, void *data, int most, gboolean is_exclusive,
     GError **error)
{
    Work *work = g_new(Work, 1);

    *work = (Work){run, data};
    return __real_g_thread_pool_new(run_task, work, most, is_exclusive, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *task, GError **error)
{
    __tsan_release(task);
    return __real_g_thread_pool_push(pool, task, error);
}

/* We always wait for the tasks. */
WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean is_immediate, gboolean waits)
{
    Work *work = pool->user_data;

    __real_g_thread_pool_free(pool, is_immediate, waits);
    __tsan_acquire(work);
    g_free(work);
}

WRAP(gboolean, g_once_init_enter, volatile void *location)
{
    gboolean is_first = __real_g_once_init_enter(location);
    __tsan_acquire((void *)location);
    return is_first;
}

WRAP(void, g_once_init_leave, volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    __real_g_once_init_leave(location, result);
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    clear_box(box);
}

/* Whoever drops the last reference comes after all who dropped theirs. */
WRAP(void, g_atomic_rc_box_release_full, void *box, GDestroyNotify clear)
{
    clear_box = clear;
    __tsan_release(box);
    __real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

/* What GLib allocates and frees for itself is ordered by locks that it cannot see. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, cert-dcl*) */
