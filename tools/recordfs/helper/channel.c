#include "helper/channel.h"

#include "base/limits.h"
#include "base/portable.h"
#include "tree/render_ahead.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHECK_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)
#define LEAST_MEMORY (4 * RFS_MIB) /* of which only the pages that are used exist */

static bool has_left(void *data)
{
    Channel *channel = data;
    int64_t now = g_get_monotonic_time();

    if (now - channel->checked_at > CHECK_INTERVAL) {
        channel->checked_at = now;
        if (poll(&(struct pollfd){channel->socket, POLLRDHUP}, 1, 0) > 0)
            channel->has_left = true;
    }
    return channel->has_left;
}

void channel_init(Channel *channel, int socket)
{
    *channel = (Channel){socket,
                         {has_left, channel},
                         .memory = -1,
                         .mappings = g_array_new(false, false, sizeof(struct iovec))};
}

void channel_clear(Channel *channel)
{
    for (unsigned i = 0; i < channel->mappings->len; i++) {
        struct iovec mapping = g_array_index(channel->mappings, struct iovec, i);
        munmap(mapping.iov_base, mapping.iov_len);
    }
    g_array_unref(channel->mappings);
    if (channel->memory >= 0)
        close(channel->memory);
    close(channel->socket);
}

bool channel_receive(Channel *channel, void *target, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t result =
            TEMP_FAILURE_RETRY(recv(channel->socket, (char *)target + done, size - done, 0));
        if (result <= 0)
            return false;
        done += (size_t)result;
    }
    return true;
}

bool channel_reply(Channel *channel, int64_t status, const struct iovec *parts, int count)
{
    Reply reply = {status};
    struct iovec all[1 + RFS_MAX_OUTPUT_PARTS] = {{&reply, sizeof reply}};
    struct msghdr rest = {.msg_iov = all, .msg_iovlen = 1 + (size_t)count};

    for (int i = 0; i < count; i++)
        reply.size += (all[1 + i] = parts[i]).iov_len;
    while (rest.msg_iovlen) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(channel->socket, &rest, MSG_NOSIGNAL));

        if (sent < 0)
            return false;
        for (; rest.msg_iovlen && (size_t)sent >= rest.msg_iov->iov_len; rest.msg_iovlen--)
            sent -= (ssize_t)rest.msg_iov++->iov_len;
        if (rest.msg_iovlen)
            *rest.msg_iov = (struct iovec){(char *)rest.msg_iov->iov_base + sent,
                                           rest.msg_iov->iov_len - (size_t)sent};
    }
    return true;
}

bool channel_share_memory(Channel *channel)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

    channel->memory = memfd_create("recordfs-records", MFD_CLOEXEC);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &channel->memory, sizeof(int));
    return TEMP_FAILURE_RETRY(sendmsg(channel->socket, &message, MSG_NOSIGNAL)) == 1;
}

/* All mappings are of the same pages, so the earlier ones cost only addresses. */
uint8_t *channel_reserve(void *data, size_t size, GError **error)
{
    Channel *channel = data;
    const GArray *all = channel->mappings;
    struct iovec mapping =
        all->len ? g_array_index(all, struct iovec, all->len - 1) : (struct iovec){0};

    if (mapping.iov_base && size <= mapping.iov_len)
        return mapping.iov_base;
    mapping.iov_len = MAX(MAX(size, LEAST_MEMORY), 2 * mapping.iov_len);
    if (ftruncate(channel->memory, (off_t)mapping.iov_len) != 0 ||
        (mapping.iov_base = mmap(NULL, mapping.iov_len, PROT_READ | PROT_WRITE, MAP_SHARED,
                                 channel->memory, 0)) == MAP_FAILED) {
        rfs_set_system_error(error, RFS_ERROR_MEMORY, "cannot share %zu bytes of records", size);
        return NULL;
    }
    g_array_append_val(channel->mappings, mapping);
    return mapping.iov_base;
}
