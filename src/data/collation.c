#include "data/collation.h"

#include <strings.h>
#include <unicode/ucol.h>

const char *collation_locale(Collation collation) {
    int family = collation_family(collation);
    return family == FAMILY_UNICODE ? "" : ucol_getAvailable(family - FAMILY_UNICODE - 1);
}

/* Spark writes a country with three letters. */
static const char *family_name(Arena *arena, int family) {
    static const char *const names[] = {"UTF8_BINARY", "UTF8_LCASE", "UNICODE"};
    if (family <= FAMILY_UNICODE) return names[family];
    const char *locale = collation_locale((Collation)(family << COLLATION_FAMILY_SHIFT)),
               *country = uloc_getISO3Country(locale);
    return country[0] ? arena_printf(arena, "%.*s_%s", (int)(strrchr(locale, '_') - locale), locale, country) : locale;
}

const char *collation_name(Arena *arena, Collation collation) {
    return arena_printf(arena, "%s%s%s%s", family_name(arena, collation_family(collation)),
                        collation & COLLATION_CI ? "_CI" : "", collation & COLLATION_AI ? "_AI" : "",
                        collation & COLLATION_RTRIM ? "_RTRIM" : "");
}

/* Takes modifiers off the end of the name, at most one of each kind. Returns the kinds. */
static int take_modifiers(char *name, Collation *out) {
    static const struct {
        const char *suffix;
        int kind, value;
    } modifiers[] = {{"_RTRIM", COLLATION_RTRIM, COLLATION_RTRIM},
                     {"_CI", COLLATION_CI, COLLATION_CI},
                     {"_CS", COLLATION_CI},
                     {"_AI", COLLATION_AI, COLLATION_AI},
                     {"_AS", COLLATION_AI}};
    int kinds = 0;
    for (char *last; (last = strrchr(name, '_')); *last = '\0') {
        size_t i = 0;
        while (i < FS_COUNT_OF(modifiers) && strcasecmp(last, modifiers[i].suffix) != 0) i++;
        if (i == FS_COUNT_OF(modifiers) || kinds & modifiers[i].kind) break;
        kinds |= modifiers[i].kind;
        *out |= (Collation)modifiers[i].value;
    }
    return kinds;
}

FsStatus collation_find(Arena *arena, Bytes name, Collation *out, FsError *err) {
    *out = 0;
    char *base = arena_string(arena, name);
    int family = take_modifiers(base, out) & ~COLLATION_RTRIM ? FAMILY_UNICODE : FAMILY_BINARY;
    for (; family <= FAMILY_UNICODE || family <= FAMILY_UNICODE + ucol_countAvailable(); family++) {
        if (strcasecmp(base, family_name(arena, family)) != 0) continue;
        *out |= (Collation)(family << COLLATION_FAMILY_SHIFT);
        return FS_OK;
    }
    return fs_fail(err, "COLLATION_INVALID_NAME", "%s is not the name of a collation.", arena_string(arena, name));
}

const Type *type_collated(Arena *arena, Collation collation) {
    if (!collation) return &type_string;
    Type *type = arena_copy(arena, &type_string, sizeof(Type));
    type->collation = collation;
    return type;
}

bool type_has_collation(const Type *type) {
    for (uint32_t i = 0; i < type->field_count; i++)
        if (type_has_collation(type->fields[i].type)) return true;
    return type->collation != 0;
}
