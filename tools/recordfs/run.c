/* A mount for the life of a command.
 *
 * The process that the user started could be killed with no warning, so it only passes on signals
 * and the status. Its child, the *keeper*, starts the daemon and the command, inherits whatever
 * they leave, and clears up when either the command or its own parent ends. */
#include "commands.h"

#include "fs/mountpoint.h"
#include "fs/private_mounts.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORPHANED SIGRTMIN
#define GRACE (5 * G_TIME_SPAN_SECOND)
#define PAUSE (10 * G_TIME_SPAN_MILLISECOND)

/* As in a shell. */
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

typedef struct {
    Arguments *arguments;
    const char *mountpoint, *as_typed;
    pid_t parent;          /* of the keeper */
    sigset_t heeded, mask; /* the second is what the command starts with */
} Job;

static sigset_t heeded_signals(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, ORPHANED};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

/* A terminal's signals reach the command by themselves, but only a session's leader is told of a
 * hangup. */
static bool is_to_be_passed_on(const siginfo_t *caught, pid_t sender)
{
    if (caught->si_code > 0)
        return caught->si_signo == SIGHUP && getsid(0) == getpid();
    return caught->si_signo != SIGCHLD && caught->si_signo != ORPHANED &&
           (!sender || caught->si_pid == sender);
}

/* Waits for `child`, and gives it the signals that `sender` sends, or any process if that is 0.
 * `*daemon` becomes 0 if that ends meanwhile. */
static Status attend(const Job *job, pid_t child, pid_t sender, pid_t *daemon)
{
    for (siginfo_t caught;;) {
        int status;

        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == child)
                return WIFEXITED(status) ? WEXITSTATUS(status)
                                         : STATUS_SIGNALLED + WTERMSIG(status);
            *daemon = ended == *daemon ? 0 : *daemon;
        }
        if (sender && getppid() != sender)
            return STATUS_FAILED;
        if (sigwaitinfo(&job->heeded, &caught) > 0 && is_to_be_passed_on(&caught, sender))
            kill(child, caught.si_signo);
    }
}

static Status fail_to_run(const Job *job)
{
    bool is_missing = errno == ENOENT;

    g_message("cannot run %s: %s", job->arguments->command[0], g_strerror(errno));
    return is_missing ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static Status run_command(const Job *job, pid_t *daemon)
{
    pid_t command = fork();

    if (command == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &job->mask, NULL);
        execvp(job->arguments->command[0], job->arguments->command);
        _exit(fail_to_run(job));
    }
    return command < 0 ? fail_to_run(job) : attend(job, command, job->parent, daemon);
}

/* Not every kernel lists a process's children, but any says whether it can wait for one. */
static bool is_child(pid_t pid)
{
    return pid > 0 && waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Returns whether there was any. A child keeps its number until it is reaped here. */
static bool signal_children(pid_t spared, bool is_late, GHashTable *asked)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    bool has_any = false;

    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t child = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (child == spared || !is_child(child))
            continue;
        has_any = true;
        if (waitpid(child, NULL, WNOHANG) == 0 &&
            (g_hash_table_add(asked, GINT_TO_POINTER(child)) || is_late))
            kill(child, is_late ? SIGKILL : SIGTERM);
    }
    return has_any;
}

/* Ends each child but `spared`, which may be 0: with SIGTERM, and after five seconds with SIGKILL.
 * A subreaper inherits their children, so there it ends those too. */
static void end_offspring(pid_t spared)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    int64_t start = g_get_monotonic_time();

    /* One that has become another user cannot be ended. */
    for (int64_t waited = 0; waited < 2 * GRACE && signal_children(spared, waited > GRACE, asked);
         waited = g_get_monotonic_time() - start)
        g_usleep(PAUSE);
}

/* Returns in the keeper, and also in the daemon. */
static Status keep(const Job *job, bool *is_daemon)
{
    Background background = {.ends_with_parent = true};
    Status status;

    /* Until the mount is there, a signal just ends this process, and the daemon with it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigprocmask(SIG_SETMASK, &job->mask, NULL);
    if (getppid() != job->parent)
        return STATUS_FAILED;
    if ((*is_daemon = background_fork(&background, job->mountpoint, &status)))
        return serve_mount(job->arguments, job->mountpoint, job->as_typed, &background);

    sigprocmask(SIG_BLOCK, &job->heeded, NULL);
    prctl(PR_SET_PDEATHSIG, ORPHANED);
    if (status != STATUS_DONE) {
        end_offspring(0);
        return status;
    }
    status = run_command(job, &background.daemon);
    end_offspring(background.daemon); /* which they may need while they finish */
    end_offspring(0);
    G_GNUC_UNUSED bool was_left = rfs_unmount(job->mountpoint, true, NULL); /* by a killed daemon */
    return status;
}

static Status run_job(Job *job, bool *is_daemon)
{
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    if (!job->arguments->no_namespace)
        rfs_try_private_mounts(job->mountpoint);
    sigprocmask(SIG_BLOCK, &job->heeded, &job->mask);

    pid_t keeper = fork();
    if (keeper < 0)
        return fail_to_run(job);
    return keeper ? attend(job, keeper, 0, &(pid_t){0}) : keep(job, is_daemon);
}

Status run_run(Arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *as_typed = g_steal_pointer(&arguments->operands[--arguments->operand_count]);
    bool was_made = mkdir(as_typed, ACCESSPERMS) == 0, is_daemon = false;
    g_autofree char *mountpoint = rfs_mountpoint_check(as_typed, &error);
    Job job = {arguments, mountpoint, as_typed, getpid(), heeded_signals()};

    /* Other runs may have mounts of their own on this folder, which would go if it were removed. */
    int folder = mountpoint ? open(mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    flock(folder, LOCK_SH | LOCK_NB);
    Status status = mountpoint ? run_job(&job, &is_daemon) : console_fail(error);

    if (was_made && !is_daemon && (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
        rmdir(as_typed);
    return status;
}
