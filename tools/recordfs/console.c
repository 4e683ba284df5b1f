#include "console.h"

#include "base/lock.h"
#include "base/numbers.h"
#include "base/text.h"

#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

#define MAX_KEPT 1000
#define BAR_WIDTH 30
#define BAR_DELAY G_TIME_SPAN_SECOND
#define BAR_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

/* There is only one stderr. */
static struct {
    RfsLog *log;
    GMutex lock; /* of the rest, and of stderr, so that a message never breaks into the bar */
    bool uses_syslog, is_terminal, shows_bar;
    GQueue *kept; /* or NULL */
    const char *activity;
    int64_t started_at, drawn_at;
} console;

static GString *printable(const char *text)
{
    GString *escaped = g_string_new(NULL);

    rfs_put_printable(escaped, rfs_bytes_of_text(text));
    return escaped;
}

static void erase_bar(void)
{
    if (console.shows_bar)
        fputs("\r\033[K", stderr);
    console.shows_bar = false;
}

static void keep(const char *text)
{
    if (console.kept->length == MAX_KEPT)
        g_free(g_queue_pop_head(console.kept));
    g_queue_push_tail(console.kept, g_strdup(text));
}

static void on_message(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    g_autoptr(GString) text = printable(message);
    RFS_LOCK(&console.lock);

    rfs_log_add(console.log, message);
    erase_bar();
    if (console.kept)
        keep(text->str);
    else if (console.uses_syslog)
        syslog(LOG_WARNING, "%s", text->str);
    else
        fprintf(stderr, "recordfs: %s\n", text->str);
}

void console_init(void)
{
    console.log = rfs_log_new();
    console.is_terminal = isatty(STDERR_FILENO);
    g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, on_message, NULL);
}

void console_use_syslog(void)
{
    RFS_LOCK(&console.lock);

    openlog("recordfs", LOG_PID, LOG_DAEMON);
    console.uses_syslog = true;
    console.is_terminal = false;
}

void console_keep_messages(void)
{
    console.kept = g_queue_new();
}

char *console_take_message(void)
{
    RFS_LOCK(&console.lock);
    return g_queue_pop_head(console.kept);
}

RfsLog *console_log(void)
{
    return console.log;
}

Status console_fail(const GError *error)
{
    g_message("%s", error->message);
    if (error->domain == G_OPTION_ERROR || g_error_matches(error, RFS_ERROR, RFS_ERROR_USAGE))
        return STATUS_USAGE;
    return g_error_matches(error, RFS_ERROR, RFS_ERROR_STRICT) ? STATUS_DAMAGE : STATUS_FAILED;
}

void console_print(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) text = printable(line);
    puts(text->str);
}

static void draw_bar(uint64_t done, uint64_t total, int64_t elapsed)
{
    char bar[BAR_WIDTH + 1] = {0};
    unsigned seconds_left = (unsigned)MIN(
        rfs_scale((uint64_t)elapsed, total - done, MAX(done, 1)) / G_TIME_SPAN_SECOND, 359999);

    memset(bar, '#', rfs_scale(done, BAR_WIDTH, total));
    fprintf(stderr, "\r%s [%-*s] %2u%%  %u:%02u left\033[K", console.activity, BAR_WIDTH, bar,
            (unsigned)rfs_scale(done, 100, total), seconds_left / 60, seconds_left % 60);
    console.shows_bar = true;
}

void console_progress(const char *activity, uint64_t done, uint64_t total)
{
    RFS_LOCK(&console.lock);
    int64_t now = g_get_monotonic_time();

    /* Work inside other work keeps the outer bar. */
    if (!console.is_terminal || (console.activity && console.activity != activity))
        return;
    if (!console.activity)
        console.started_at = now;
    console.activity = done < total ? activity : NULL;
    if (!console.activity) {
        erase_bar();
    } else if (now - console.started_at >= BAR_DELAY && now - console.drawn_at >= BAR_INTERVAL) {
        draw_bar(done, total, now - console.started_at);
        console.drawn_at = now;
    }
}
