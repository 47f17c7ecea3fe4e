/* The properties of a table. Those that start with `delta.` change how it is written. */
#pragma once

#include "formats/delta/metadata.h"

/* Sets each in the `configuration` of a `metaData` action, or removes it if its value is NULL. Delta's own keys are
 * checked and take their usual spelling; one that Delta does not know needs `allows_unknown`. */
FS_MUST_CHECK FsStatus properties_change(json_t *action, OptionList changes, bool allows_unknown, FsError *err);
