/* The helper: the process that does all the work for the Python package, whose workers can then
 * share one memory and one download.
 *
 * The process that starts it is its owner. Its output is a socket on which it listens for clients.
 * Its input is a socket to the owner, and it ends when that does. The owner first sends a size and
 * then that many bytes of words, each with a NUL: the clients' secret, and the command line. Other
 * users could see those in its own command line. */
#include "commands.h"

#include "describe.h"
#include "helper/answers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* Ending in good order removes unfinished files, but storage that hangs must not prevent the end.
 */
#define SECONDS_TO_END 3

typedef struct {
    Channel owner;
    int listener;
    Offer offer;
    GPtrArray *clients;
} Helper;

typedef struct {
    const Offer *offer;
    Channel channel;
    GThread *thread;
    _Atomic bool has_ended;
    int wake_up; /* an eventfd, to tell that */
} Client;

/* Programs that the helper runs, such as aws, must not inherit it. */
static int take_over(int standard)
{
    int fd = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (null >= 0) {
        dup2(null, standard);
        close(null);
    }
    return fd;
}

static char **receive_words(Channel *owner)
{
    uint32_t size;

    if (!channel_receive(owner, &size, sizeof size))
        return NULL;

    g_autofree char *text = g_malloc0((size_t)size + 1);
    if (!size || !channel_receive(owner, text, size))
        return NULL;

    GPtrArray *words = g_ptr_array_new();
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        g_ptr_array_add(words, g_strdup(word));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

static void *await_owners_end(void *owner)
{
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){((Channel *)owner)->socket, POLLRDHUP}, 1, -1));
    alarm(SECONDS_TO_END);
    return NULL;
}

static void *serve_client(void *data)
{
    Client *client = data;

    answer_client(client->offer, &client->channel);
    client->has_ended = true;
    eventfd_write(client->wake_up, 1);
    return NULL;
}

static void end_client(void *data)
{
    Client *client = data;

    shutdown(client->channel.socket, SHUT_RDWR);
    if (client->thread)
        g_thread_join(client->thread);
    channel_clear(&client->channel);
    g_free(client);
}

static bool is_own_user(int socket)
{
    struct ucred peer;

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

static void accept_client(Helper *helper, int wake_up)
{
    int socket = accept4(helper->listener, NULL, NULL, SOCK_CLOEXEC);

    if (socket < 0) { /* most likely for lack of descriptors, until another client leaves */
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
        return;
    }

    Client *client = g_new(Client, 1);
    *client = (Client){&helper->offer, .wake_up = wake_up};
    channel_init(&client->channel, socket);
    if (is_own_user(socket))
        client->thread = g_thread_try_new("rfs-client", serve_client, client, NULL);
    if (client->thread)
        g_ptr_array_add(helper->clients, client);
    else
        end_client(client);
}

static void serve(Helper *helper)
{
    int wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct pollfd events[] = {
        {helper->owner.socket, POLLRDHUP}, {helper->listener, POLLIN}, {wake_up, POLLIN}};

    helper->clients = g_ptr_array_new_with_free_func(end_client);
    while (TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), -1)) > 0 && !events[0].revents) {
        eventfd_read(wake_up, &(eventfd_t){0});
        for (unsigned i = helper->clients->len; i--;)
            if (((Client *)helper->clients->pdata[i])->has_ended)
                g_ptr_array_remove_index_fast(helper->clients, i);
        if (events[1].revents)
            accept_client(helper, wake_up);
    }
    close(helper->listener);
    g_ptr_array_unref(helper->clients);
    close(wake_up);
}

static RfsTree *open_tree(const Command *command, char **words, Arguments *arguments,
                          GError **error)
{
    if (!arguments_parse(arguments, command, words, error))
        return NULL;
    if (arguments->wants_help)
        return rfs_fail_null(error, RFS_ERROR_USAGE, "recordfs %s --help lists the options",
                             command->name);

    RfsTree *tree = rfs_tree_open(&arguments->options, arguments->operands, error);
    if (tree)
        say_problems(tree->collection);
    return tree;
}

Status run_helper(const Command *command)
{
    Helper helper = {.listener = take_over(STDOUT_FILENO)};

    channel_init(&helper.owner, take_over(STDIN_FILENO));

    g_auto(GStrv) words = receive_words(&helper.owner);
    if (!words) {
        g_message("--helper is only for the Python package");
        channel_clear(&helper.owner);
        return STATUS_USAGE;
    }

    GThread *guard = g_thread_try_new("rfs-guard", await_owners_end, &helper.owner, NULL);
    g_autoptr(GError) failure = NULL;
    g_auto(Arguments) arguments = {0};

    console_keep_messages();
    rfs_cancel_set(&helper.owner.cancel);
    g_autoptr(RfsTree) tree = open_tree(command, words, &arguments, &failure);
    rfs_cancel_set(NULL);

    helper.offer = (Offer){words[0], tree, failure};
    serve(&helper);
    if (guard)
        g_thread_join(guard);
    channel_clear(&helper.owner);
    return STATUS_DONE;
}
