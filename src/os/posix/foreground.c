#include "os/foreground.h"

#include "os/exec.h"
#include "os/posix/posix.h"
#include "os/system.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* `report` is closed by a successful exec, and gets the error otherwise. */
static _Noreturn void become(const struct foreground *command, const sigset_t *mask, int report)
{
    struct error err = {0};

    if (command->output_to_error)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    sigprocmask(SIG_SETMASK, mask, NULL);

    int status = exec_program(&command->argv, &command->environment, &err);
    BEST_EFFORT(write(report, &err, sizeof err));
    _exit(status);
}

static sigset_t signals_to_wait_for(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    array_each (number, numbers) {
        struct sigaction action;

        if (sigaction(*number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, *number);
    }
    return set;
}

/* Returns the last signal that asked us to stop, or 0. Orphans are ours to reap as well. */
static int await(pid_t child, const sigset_t *signals, int *status)
{
    for (int stop = 0;;) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);

        for (pid_t ended; number == SIGCHLD && (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == child) /* as in a shell, Ctrl-C stops us only if it ended the command */
                return WIFSIGNALED(*status) && WTERMSIG(*status) == SIGINT ? SIGINT : stop;
        if (number < 0 || number == SIGCHLD)
            continue;
        if (info.si_code == SI_KERNEL && number != SIGHUP)
            continue; /* a key on the terminal, which signals the command itself */
        kill(child, number);
        if (number == SIGINT || number == SIGTERM || number == SIGHUP)
            stop = number;
    }
}

/* Helpers such as Python's resource tracker end a moment after their parent. */
static bool orphans_remain(void)
{
    double deadline = clock_seconds() + 1;

    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended == 0 && clock_seconds() >= deadline)
            return true;
        if (ended == 0)
            clock_sleep(0.005);
    }
    return false;
}

bool foreground_run(struct foreground *command, struct error *err)
{
    const sigset_t signals = signals_to_wait_for();
    sigset_t mask;
    int ends[2], status = 0, stop = 0;

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return error_errno(err, "cannot make a pipe");
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigprocmask(SIG_BLOCK, &signals, &mask);

    pid_t child = fork();
    if (child == 0)
        become(command, &mask, ends[1]);

    bool started = child > 0 || error_errno(err, "cannot start a process");
    if (started) {
        stop = await(child, &signals, &status);
        started = read(ends[0], err, sizeof *err) <= 0;
    }
    close(ends[0]);
    close(ends[1]);
    if (stop)
        raise(stop);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    command->result = WIFSIGNALED(status)
                          ? (struct process_result){PROCESS_CRASHED, WTERMSIG(status)}
                          : (struct process_result){PROCESS_EXITED, WEXITSTATUS(status)};
    command->left_running = orphans_remain();
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    return started;
}
