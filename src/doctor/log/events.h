/* Applies the events that the doctor needs, and passes over the others. */
#pragma once

#include "doctor/log/application.h"

/* `type` is the event's "Event", and `event` its whole line. */
FS_MUST_CHECK FsStatus event_apply(Application *application, Bytes type, Bytes event, FsError *err);
