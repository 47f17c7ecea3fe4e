/* The session settings that change a query's meaning, as they stood when it was analysed. */
#pragma once

#include "base/common.h"

typedef struct TimeZone TimeZone;

typedef struct SqlSettings {
    bool ansi;
    bool case_sensitive;
    bool timestamp_means_ntz; /* spark.sql.timestampType */
    bool binary_as_bytes;     /* what a Python function receives for a binary value */
    const TimeZone *zone;
} SqlSettings;
