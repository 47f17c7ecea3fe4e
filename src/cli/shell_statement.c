/* Runs one statement on a thread of its own, while the main thread watches for Ctrl-C and draws the progress bar. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/shell.h"
#include "cli/terminal.h"

enum { TICK_NANOS = 50 * 1000 * 1000, NANOS_PER_SECOND = 1000 * 1000 * 1000 };
static const double BAR_DELAY_SECONDS = 0.5;

typedef struct Job {
    const Shell *shell;
    Bytes text;
    Query *query;
    Arena arena;
    Printer printer;
    TextBuffer escaped;
    ProgressBar bar;
    bool to_terminal, to_file;
    FsStatus status;
    FsError *err;
} Job;

static FsStatus write_out(Job *job, FsError *err) {
    Bytes text = text_bytes(&job->printer.out);
    if (text.size == 0) return FS_OK;
    job->printer.out.size = 0;
    if (!job->to_file) progress_bar_remove(&job->bar); /* what reads a pipe may share the terminal */
    if (job->to_terminal) {
        job->escaped.size = 0;
        terminal_escape(&job->escaped, text);
        text = text_bytes(&job->escaped);
    }
    if (fwrite(text.data, 1, text.size, stdout) == text.size && fflush(stdout) == 0) return FS_OK;
    return fs_fail(err, "TASK_WRITE_FAILED", "Cannot write the result: %s.", strerror(errno));
}

static FsStatus print_batch(void *context, Batch *batch, FsError *err) {
    Job *job = context;
    FS_TRY(printer_add(&job->printer, batch, err));
    return write_out(job, err);
}

static FsStatus run_job(Job *job, FsError *err) {
    const Plan *plan;
    FS_TRY(query_analyze_sql(job->query, job->text, &plan, err));
    if (plan->output.count == 0) return FS_OK;
    FS_TRY(printer_start(&job->arena, job->shell->format, plan_schema(&job->arena, plan), query_settings(job->query),
                         &job->printer, err));
    FS_TRY(query_execute(job->query, plan, print_batch, job, err));
    printer_finish(&job->printer);
    return write_out(job, err);
}

static void *job_thread(void *context) {
    Job *job = context;
    job->status = run_job(job, job->err);
    return NULL;
}

/* The engine's threads inherit the mask, so the prompt's signals reach only the main thread. */
static FsStatus start_job(Job *job, pthread_t *thread) {
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGWINCH);
    sigaddset(&signals, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    FsStatus status = thread_start(thread, job_thread, job, job->err);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static bool ends_within_a_tick(pthread_t thread) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += TICK_NANOS;
    deadline.tv_sec += deadline.tv_nsec / NANOS_PER_SECOND;
    deadline.tv_nsec %= NANOS_PER_SECOND;
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOS_PER_SECOND;
}

static FsStatus watch_job(Job *job) {
    double start = seconds_now();
    pthread_t thread;
    FS_TRY(start_job(job, &thread));
    while (!ends_within_a_tick(thread)) {
        double elapsed = seconds_now() - start;
        if (job->shell->is_interactive && *job->shell->interrupted) query_cancel(job->query);
        if (elapsed >= BAR_DELAY_SECONDS) progress_bar_draw(&job->bar, elapsed);
    }
    progress_bar_remove(&job->bar);
    uint64_t rows = job->printer.row_count;
    if (job->status == FS_OK && job->shell->is_interactive && job->printer.schema)
        fprintf(stderr, "%" PRIu64 " row%s in %.3f s\n", rows, rows == 1 ? "" : "s", seconds_now() - start);
    return job->status;
}

static bool can_draw(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

FsStatus shell_run_statement(const Shell *shell, Bytes text, FsError *err) {
    struct stat output;
    Job job = {shell,
               text,
               .bar = {PTHREAD_MUTEX_INITIALIZER, .is_wanted = can_draw()},
               .to_terminal = isatty(STDOUT_FILENO),
               .to_file = fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode),
               .err = err};
    FS_TRY(query_begin(shell->session, &job.query, err));
    query_watch(job.query, &job.bar.progress);
    job.arena = arena_make(query_budget(job.query));
    job.escaped = text_make(&job.arena);
    FsStatus status = watch_job(&job);
    arena_free(&job.arena);
    query_end(job.query);
    return status;
}
