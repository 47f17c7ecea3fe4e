/* The object that makes a write to an S3 folder take effect at once. docs/remote-files.md has the protocol. */
#pragma once

#include "io/remote/s3.h"

#define STATE_NAME ".firesteel-state"

typedef enum WritePhase {
    PHASE_SETTLED,
    PHASE_ADDING,   /* the added files are appearing, and do not count yet */
    PHASE_UNDOING,  /* they never will */
    PHASE_REMOVING, /* they count, and the replaced files no longer do */
} WritePhase;

/* No settled state is larger. */
enum { SETTLED_STATE_BYTES = 128 };

typedef struct FolderState {
    const char *folder; /* with a slash at its end */
    const char *etag;   /* "": there is no object. NULL: another writer has changed it */
    int64_t age_seconds;
    const char *id; /* of the latest write */
    WritePhase phase;
    NameList added, uploads, replaced; /* paths, and the upload of each added one */
} FolderState;

/* With `may_be_denied`, an object that we may not read counts as absent. */
FS_MUST_CHECK FsStatus state_read(Arena *arena, const QueryContext *query, const char *folder, bool may_be_denied,
                                  FolderState *out, FsError *err);
/* Fills in all after `age_seconds`. */
FS_MUST_CHECK FsStatus state_parse(Arena *arena, Bytes text, FolderState *state, FsError *err);
/* Stores it in a new phase, unless the object has changed from `state->etag`. */
FS_MUST_CHECK FsStatus state_advance(Arena *arena, const QueryContext *query, FolderState *state, WritePhase phase,
                                     FsError *err);

static inline bool path_is_state(const char *path) { return strcmp(path_name(path), STATE_NAME) == 0; }
