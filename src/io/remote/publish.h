/* Drafts on S3, as in draft.h. */
#pragma once

#include "io/draft.h"

FS_MUST_CHECK FsStatus remote_draft_begin(Arena *arena, const QueryContext *query, const char *target, Draft **out,
                                          FsError *err);
FS_MUST_CHECK FsStatus remote_draft_publish(Draft *draft, PublishMode mode, FsError *err);
