/* Dates as people spell them: 31/01/2024, 1-31-24, 31.1.2024 10:30, 31 Jan 2024, January 31, 2024 1:05 PM. */
#pragma once

#include "data/time_zone.h"
#include "text/csv_values.h"

enum { DAY_FIRST = 1, MONTH_FIRST = 2 };

/* What the values of a column have shown. */
typedef struct DateSpelling {
    uint8_t orders;     /* those in which every value is a date */
    bool order_matters; /* to some value */
    bool has_date, has_time;
    char example[32]; /* of such a value */
} DateSpelling;

static inline DateSpelling date_spelling_any(void) { return (DateSpelling){DAY_FIRST | MONTH_FIRST}; }

static inline bool date_spelling_is_ambiguous(const DateSpelling *spelling) {
    return spelling->orders == (DAY_FIRST | MONTH_FIRST) && spelling->order_matters;
}

void date_spelling_observe(DateSpelling *spelling, Bytes text);
void date_spelling_merge(DateSpelling *spelling, const DateSpelling *other);

/* As `csv_convert`. */
const Vector *date_spelling_convert(Arena *arena, const CsvOptions *options, const DateSpelling *spelling,
                                    const Type *type, FieldColumn fields, bool *malformed);
