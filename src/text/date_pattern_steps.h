/* What a date pattern is compiled to. Private to date_pattern*.c. */
#pragma once

#include "base/list.h"
#include "text/date_pattern.h"

/* Date fields, then time fields, then the zone's. */
typedef enum DateField {
    FIELD_NONE,
    FIELD_ERA,
    FIELD_YEAR,
    FIELD_YEAR_OF_ERA,
    FIELD_QUARTER,
    FIELD_MONTH,
    FIELD_DAY,
    FIELD_DAY_OF_YEAR,
    FIELD_WEEKDAY,
    FIELD_ALIGNED_WEEKDAY,
    FIELD_MODIFIED_JULIAN_DAY,
    FIELD_HALF_DAY,
    FIELD_HOUR,
    FIELD_HOUR_FROM_ONE,
    FIELD_HOUR_OF_HALF_DAY,
    FIELD_HOUR_OF_HALF_DAY_FROM_ONE,
    FIELD_MINUTE,
    FIELD_SECOND,
    FIELD_NANOSECOND,
    FIELD_OFFSET,
    FIELD_COUNT,
} DateField;

enum { MODIFIED_JULIAN_DAY_OF_EPOCH = 40587, NANOSECOND_DIGITS = 9, NUMBER_MAX_DIGITS = 19, MAX_OPTIONAL_DEPTH = 32 };

typedef enum StepKind {
    STEP_LITERAL,
    STEP_NUMBER,
    STEP_TWO_DIGIT_YEAR,
    STEP_FRACTION,
    STEP_NAME,
    STEP_OFFSET,     /* +01:00 */
    STEP_GMT_OFFSET, /* GMT+1 */
    STEP_ZONE_ID,
    STEP_ZONE_NAME,
    STEP_OPTIONAL,
} StepKind;

/* As Java's SignStyle. */
typedef enum SignStyle { SIGN_NEVER, SIGN_IF_NEGATIVE, SIGN_IF_NEGATIVE_OR_WIDE } SignStyle;

typedef struct DateStep {
    StepKind kind;
    DateField field;
    SignStyle sign;
    uint32_t min_digits, max_digits;
    uint32_t digits_after; /* left to the numbers of fixed width that follow directly */
    uint32_t letters;      /* chooses the form of a name or an offset */
    uint32_t inner_steps;  /* of an optional section; they follow it */
    Bytes text;            /* a literal, or how a zero offset is written */
} DateStep;

struct DatePattern {
    LIST_OF(DateStep) steps;
    size_t max_bytes; /* that printing writes */
};

/* The name of a field's value, or no bytes if it has no such value. */
Bytes date_field_name(DateField field, int64_t value, bool in_full);
