#include "base/thread_pool.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/cgroup.h"

enum { STACK_BYTES = 256 << 20 }; /* address space; only the pages that are used take memory */

/* One call of `pool_run`. */
typedef struct Job {
    void (*work)(void *);
    void *context;
    uint32_t running; /* helpers inside `work` */
    pthread_cond_t helpers_ended;
} Job;

/* A place in the queue for a core: a thread that waits, or a job that wants more helpers. */
typedef struct Claim {
    struct Claim *next;
    Job *job;
    uint32_t helpers_wanted;
    bool granted;
    pthread_cond_t *on_grant;
} Claim;

typedef struct Helper {
    struct Helper *next, *next_idle;
    ThreadPool *pool;
    pthread_t thread;
    pthread_cond_t wake;
    Job *job;
} Helper;

struct ThreadPool {
    pthread_mutex_t lock;
    uint32_t core_count, free_cores;
    _Atomic(Claim *) first_claim; /* read without the lock to make yielding cheap */
    Helper *helpers, *idle_helpers;
    bool stopping;
};

FsStatus thread_start(pthread_t *thread, void *(*run)(void *), void *argument, FsError *err) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return code ? fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot start a thread: %s.", strerror(code)) : FS_OK;
}

typedef struct ThreadCall {
    FsStatus (*call)(void *context, FsError *err);
    void *context;
    FsError *err;
    FsStatus status;
} ThreadCall;

static void *make_call(void *argument) {
    ThreadCall *own = argument;
    own->status = own->call(own->context, own->err);
    return NULL;
}

FsStatus thread_call(FsStatus (*call)(void *context, FsError *err), void *context, FsError *err) {
    ThreadCall own = {call, context, err};
    pthread_t thread;
    FS_TRY(thread_start(&thread, make_call, &own, err));
    pthread_join(thread, NULL);
    return own.status;
}

uint32_t pool_default_core_count(void) {
    cpu_set_t allowed;
    uint64_t count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (uint64_t)CPU_COUNT(&allowed) : 1;
    uint64_t quota = cgroup_core_count();
    return (uint32_t)FS_MIN(count, quota);
}

static void enqueue(ThreadPool *pool, Claim *claim) {
    claim->next = NULL;
    Claim *last = pool->first_claim;
    while (last && last->next) last = last->next;
    if (last)
        last->next = claim;
    else
        pool->first_claim = claim;
}

static void withdraw(ThreadPool *pool, Claim *claim) {
    if (pool->first_claim == claim) pool->first_claim = claim->next;
    for (Claim *other = pool->first_claim; other; other = other->next)
        if (other->next == claim) other->next = claim->next;
}

/* Whether this thread is inside a job that others may share. */
static _Thread_local bool is_in_shared_job;

static void *helper_main(void *argument);

static Helper *take_helper(ThreadPool *pool) {
    Helper *helper = pool->idle_helpers;
    if (helper) {
        pool->idle_helpers = helper->next_idle;
        return helper;
    }
    helper = malloc(sizeof(*helper));
    if (!helper) return NULL;
    *helper = (Helper){.next = pool->helpers, .pool = pool, .wake = PTHREAD_COND_INITIALIZER};
    FsError ignored; /* a job is complete with fewer helpers, only slower */
    if (thread_start(&helper->thread, helper_main, helper, &ignored) != FS_OK) {
        free(helper);
        return NULL;
    }
    return pool->helpers = helper;
}

static void grant_free_cores(ThreadPool *pool) {
    while (pool->free_cores > 0 && pool->first_claim) {
        Claim *claim = pool->first_claim;
        pool->first_claim = claim->next;
        if (!claim->job) {
            pool->free_cores--;
            claim->granted = true;
            pthread_cond_signal(claim->on_grant);
            continue;
        }
        Helper *helper = take_helper(pool);
        if (!helper) continue;
        pool->free_cores--;
        claim->job->running++;
        helper->job = claim->job;
        pthread_cond_signal(&helper->wake);
        if (--claim->helpers_wanted > 0) enqueue(pool, claim);
    }
}

static void release_locked(ThreadPool *pool) {
    pool->free_cores++;
    grant_free_cores(pool);
}

static void acquire_locked(ThreadPool *pool) {
    pthread_cond_t on_grant = PTHREAD_COND_INITIALIZER;
    Claim claim = {.on_grant = &on_grant};
    enqueue(pool, &claim);
    grant_free_cores(pool);
    while (!claim.granted) pthread_cond_wait(&on_grant, &pool->lock);
    pthread_cond_destroy(&on_grant);
}

static void *helper_main(void *argument) {
    Helper *helper = argument;
    ThreadPool *pool = helper->pool;
    is_in_shared_job = true;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        while (!helper->job && !pool->stopping) pthread_cond_wait(&helper->wake, &pool->lock);
        Job *job = helper->job;
        if (!job) break;
        pthread_mutex_unlock(&pool->lock);
        job->work(job->context);
        pthread_mutex_lock(&pool->lock);
        if (--job->running == 0) pthread_cond_signal(&job->helpers_ended);
        helper->job = NULL;
        helper->next_idle = pool->idle_helpers;
        pool->idle_helpers = helper;
        release_locked(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

FsStatus pool_create(uint32_t core_count, ThreadPool **out, FsError *err) {
    ThreadPool *pool = malloc(sizeof(*pool));
    if (!pool) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate the thread pool.");
    *pool = (ThreadPool){.lock = PTHREAD_MUTEX_INITIALIZER, .core_count = core_count, .free_cores = core_count};
    *out = pool;
    return FS_OK;
}

void pool_destroy(ThreadPool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    for (Helper *helper = pool->helpers; helper; helper = helper->next) pthread_cond_signal(&helper->wake);
    pthread_mutex_unlock(&pool->lock);
    while (pool->helpers) {
        Helper *helper = pool->helpers;
        pool->helpers = helper->next;
        pthread_join(helper->thread, NULL);
        free(helper);
    }
    free(pool);
}

uint32_t pool_core_count(const ThreadPool *pool) { return pool->core_count; }

void pool_acquire_core(ThreadPool *pool) {
    pthread_mutex_lock(&pool->lock);
    acquire_locked(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_release_core(ThreadPool *pool) {
    pthread_mutex_lock(&pool->lock);
    release_locked(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_yield_core(ThreadPool *pool) {
    if (!atomic_load_explicit(&pool->first_claim, memory_order_relaxed)) return;
    pthread_mutex_lock(&pool->lock);
    release_locked(pool);
    acquire_locked(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_run(ThreadPool *pool, uint32_t max_threads, void (*work)(void *context), void *context) {
    max_threads = FS_MIN(max_threads, pool->core_count);
    if (max_threads <= 1) {
        work(context);
        return;
    }
    Job job = {.work = work, .context = context, .helpers_ended = PTHREAD_COND_INITIALIZER};
    Claim claim = {.job = &job, .helpers_wanted = max_threads - 1};
    pthread_mutex_lock(&pool->lock);
    enqueue(pool, &claim);
    grant_free_cores(pool);
    bool is_nested = is_in_shared_job;
    if (is_nested) withdraw(pool, &claim); /* or each of the outer job's threads would bring as many again */
    pthread_mutex_unlock(&pool->lock);

    is_in_shared_job = true;
    work(context);
    is_in_shared_job = is_nested;

    pthread_mutex_lock(&pool->lock);
    withdraw(pool, &claim);
    if (job.running > 0) {
        release_locked(pool); /* a helper that has yielded may need it to finish */
        while (job.running > 0) pthread_cond_wait(&job.helpers_ended, &pool->lock);
        acquire_locked(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&job.helpers_ended);
}
