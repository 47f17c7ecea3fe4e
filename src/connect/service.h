/* The methods of the Spark Connect service. */
#pragma once

#include "connect/client.h"
#include "connect/connection.h"
#include "connect/decode.h"
#include "connect/request_threads.h"

typedef struct Service {
    ClientRegistry registry;
    RequestThreads threads;
    const char *working_directory; /* a link to the folder that relative paths start from, or NULL */
} Service;

Router service_router(Service *service, const char *token);

/* A call that is being answered. */
typedef struct Request {
    Service *service;
    Call *call;      /* a handler that takes it over sets this to NULL */
    Arena *arena;    /* holds the request and the response */
    Bytes remaining; /* the messages after the first, for a method that takes a stream */
    Client *client;
    Query *query; /* set by `request_begin_query`, and ended for the handler */
} Request;

/* Begins `request->query`, which is cancelled if the client gives the call up. */
FS_MUST_CHECK FsStatus request_begin_query(Request *request, FsError *err);

/* Decodes and analyses a relation in `request->query`. */
FS_MUST_CHECK FsStatus request_analyze(Request *request, const Pb__Relation *relation, const Plan **out, FsError *err);
Decoder request_decoder(const Request *request);

/* After the plan has run: sets the metrics of the response to those that the plan observes. */
FS_MUST_CHECK FsStatus request_observe(Request *request, const Plan *plan, Pb__ExecutePlanResponse *response,
                                       FsError *err);
FS_MUST_CHECK FsStatus request_write_to(Request *request, const Pb__WriteOperationV2 *write,
                                        Pb__ExecutePlanResponse *response, FsError *err);
FS_MUST_CHECK FsStatus request_write(Request *request, const Pb__WriteOperation *write,
                                     Pb__ExecutePlanResponse *response, FsError *err);

/* Fills in the empty response, which already names the session. */
typedef FsStatus Handler(Request *request, const void *message, void *response, FsError *err);

Handler handle_analyze_plan, handle_pin;
Handler handle_execute_plan, handle_reattach_execute, handle_release_execute, handle_interrupt;
Handler handle_config;
Handler handle_add_artifacts, handle_artifact_status;

/* Sets the type of `response` if the command has a result. */
FS_MUST_CHECK FsStatus command_run(Request *request, const Pb__Command *command, Pb__ExecutePlanResponse *response,
                                   FsError *err);

/* merge_call.c. The result is one row of counts. */
FS_MUST_CHECK FsStatus request_merge(Request *request, const Pb__MergeIntoTableCommand *message, const Plan **result,
                                     FsError *err);
