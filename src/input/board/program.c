#include "input/board/program.h"

#include "util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { GRACE_SECONDS = 2 };

void sl_program_hold_signals(struct sl_program *program)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
    sigemptyset(&program->held);
    sigaddset(&program->held, SIGCHLD);
    for (size_t i = 0; i < SL_COUNT_OF(endings); i++) {
        struct sigaction action;
        if (endings[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) ||
            action.sa_handler != SIG_IGN)
            sigaddset(&program->held, endings[i]); /* under nohup, a hang-up means nothing */
    }
    sigprocmask(SIG_BLOCK, &program->held, &program->outer_mask);
}

/* False if none came in time. */
static bool take_signal(struct sl_program *program, long milliseconds)
{
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    int number = sigtimedwait(&program->held, NULL, &limit);
    if (number > 0 && number != SIGCHLD)
        program->interruption = number;
    return number > 0;
}

bool sl_program_is_interrupted(struct sl_program *program)
{
    while (take_signal(program, 0))
        continue;
    return program->interruption;
}

void sl_program_release_signals(struct sl_program *program)
{
    sl_program_is_interrupted(program);
    sigprocmask(SIG_SETMASK, &program->outer_mask, NULL);
}

static long request(int what, pid_t id, intptr_t value)
{
    return ptrace(what, id, NULL, (void *)value); /* NOLINT(performance-no-int-to-ptr): its ABI */
}

/* Reports a failure as errno, negated if it was ptrace's. */
static _Noreturn void become(const struct sl_program *program, char **command, int report)
{
    int cause = request(PTRACE_TRACEME, 0, 0) ? -errno : 0;
    if (!cause) {
        sigprocmask(SIG_SETMASK, &program->outer_mask, NULL);
        execvp(command[0], command);
        cause = errno;
    }
    (void)!write(report, &cause, sizeof cause);
    _exit(127);
}

/* False if nothing has happened to the command. */
static bool poll_program(struct sl_program *program, int options)
{
    pid_t changed = waitpid(program->id, &program->wait_status, options);
    program->is_stopped = changed > 0 && WIFSTOPPED(program->wait_status);
    if (changed && !program->is_stopped)
        program->id = 0;
    return changed;
}

enum sl_status sl_program_start(struct sl_program *program, char **command, struct sl_error *error)
{
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC | O_NONBLOCK))
        return sl_fail_errno(error, command[0]);

    pid_t id = fork();
    if (!id)
        become(program, command, report[1]);
    if (id < 0) {
        cause = errno;
    } else {
        program->id = id;
        poll_program(program, 0);
        (void)!read(report[0], &cause, sizeof cause);
    }
    close(report[0]);
    close(report[1]);

    if (!cause &&
        request(PTRACE_SETOPTIONS, id, PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL))
        cause = -errno;
    if (cause < 0)
        return sl_fail(error, SL_ERR_IO,
                       "%s: its mappings cannot be saved without ptrace: %s; run as root, and not "
                       "under a debugger",
                       command[0], strerror(-cause));
    return cause ? sl_fail(error, SL_ERR_IO, "%s: %s", command[0], strerror(cause)) : SL_OK;
}

bool sl_program_pin(const struct sl_program *program, const cpu_set_t *cpus)
{
    cpu_set_t own, shared;
    if (sched_getaffinity(0, sizeof own, &own) == 0) {
        CPU_AND(&shared, &own, cpus);
        CPU_XOR(&own, &own, &shared);
        sched_setaffinity(0, sizeof own, &own);
    }
    return sched_setaffinity(program->id, sizeof *cpus, cpus) == 0;
}

static bool is_exiting(const struct sl_program *program)
{
    return program->is_stopped && program->wait_status >> 16 == PTRACE_EVENT_EXIT;
}

/* A signal for the command stopped it on the way, and is passed on. */
static void resume(struct sl_program *program)
{
    bool is_event = program->wait_status >> 16;
    if (program->is_stopped)
        request(PTRACE_CONT, program->id, is_event ? 0 : WSTOPSIG(program->wait_status));
    program->is_stopped = false;
}

void sl_program_run(struct sl_program *program)
{
    enum { POLL_MILLISECONDS = 200 }; /* in case SIGCHLD is being ignored */
    request(PTRACE_CONT, program->id, 0);
    program->is_stopped = false;

    while (program->id && !program->interruption && !is_exiting(program)) {
        resume(program);
        if (!poll_program(program, WNOHANG))
            take_signal(program, POLL_MILLISECONDS);
    }
}

void sl_program_end(struct sl_program *program, bool has_run)
{
    enum { POLL_MILLISECONDS = 20 };
    if (program->id && !is_exiting(program))
        kill(program->id, has_run ? program->interruption : SIGKILL);

    for (int polls = 0; program->id; polls++) {
        resume(program);
        if (polls == GRACE_SECONDS * 1000 / POLL_MILLISECONDS)
            kill(program->id, SIGKILL);
        if (!poll_program(program, WNOHANG))
            take_signal(program, POLL_MILLISECONDS);
    }
}
