/* Java's names for sets of characters. */
#include <strings.h>
#include <unicode/uchar.h>
#include <unicode/uset.h>

#include "text/regex_syntax.h"

#define CASED "\\p{Lowercase}\\p{Uppercase}\\p{Lt}"
#define HEX_DIGITS "\\p{Nd}\\p{Hex_Digit}"
#define VISIBLE "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}"
#define IGNORABLE "\\x00-\\x08\\x0e-\\x1b\\x7f-\\x9f\\p{Cf}"

typedef struct Property {
    const char *name, *members;
    const char *ascii;    /* what a POSIX name means without "Is" or the flag U */
    const char *any_case; /* what it means when case is ignored, if that differs */
} Property;

/* After "Is", in any letter case. */
static const Property unicode_properties[] = {
    {"Lower", "\\p{Lowercase}", "a-z", CASED},
    {"Upper", "\\p{Uppercase}", "A-Z", CASED},
    {"Alpha", "\\p{Alphabetic}", "a-zA-Z"},
    {"Digit", "\\p{Nd}", "\\d"},
    {"Alnum", "\\p{Alphabetic}\\p{Nd}", "a-zA-Z0-9"},
    {"Punct", "\\p{P}", "\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e"},
    {"Graph", VISIBLE, "\\x21-\\x7e"},
    {"Print", VISIBLE "\\p{Zs}", "\\x20-\\x7e"},
    {"Blank", "\\p{Zs}\\t", " \\t"},
    {"Cntrl", "\\p{Cc}", "\\x00-\\x1f\\x7f"},
    {"XDigit", HEX_DIGITS, "0-9a-fA-F"},
    {"Space", "\\p{White_Space}", "\\s"},
    {"Alphabetic", "\\p{Alphabetic}"},
    {"Assigned", "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Z}\\p{Cc}\\p{Cf}\\p{Co}"},
    {"Control", "\\p{Cc}"},
    {"HexDigit", HEX_DIGITS},
    {"Hex_Digit", HEX_DIGITS},
    {"Ideographic", "\\p{Ideographic}"},
    {"JoinControl", "\\p{Join_Control}"},
    {"Join_Control", "\\p{Join_Control}"},
    {"Letter", "\\p{L}"},
    {"Lowercase", "\\p{Lowercase}", .any_case = CASED},
    {"Uppercase", "\\p{Uppercase}", .any_case = CASED},
    {"Titlecase", "\\p{Lt}", .any_case = CASED},
    {"NoncharacterCodePoint", "\\p{NChar}"},
    {"Noncharacter_Code_Point", "\\p{NChar}"},
    {"Punctuation", "\\p{P}"},
    {"WhiteSpace", "\\p{White_Space}"},
    {"White_Space", "\\p{White_Space}"},
    {"Word", "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"},
};

static const Property java_properties[] = {
    {"Lu", "\\p{Lu}", .any_case = "\\p{L&}"},
    {"Ll", "\\p{Ll}", .any_case = "\\p{L&}"},
    {"Lt", "\\p{Lt}", .any_case = "\\p{L&}"},
    {"LC", "\\p{L&}"},
    {"LD", "\\p{L}\\p{Nd}"},
    {"L1", "\\x00-\\xff"},
    {"all", "\\x00-\\x{10ffff}"},
    {"ASCII", "\\x00-\\x7f"},
    {"javaLowerCase", "\\p{Lowercase}", .any_case = CASED},
    {"javaUpperCase", "\\p{Uppercase}", .any_case = CASED},
    {"javaTitleCase", "\\p{Lt}", .any_case = CASED},
    {"javaAlphabetic", "\\p{Alphabetic}"},
    {"javaIdeographic", "\\p{Ideographic}"},
    {"javaDigit", "\\p{Nd}"},
    {"javaDefined", "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Z}\\p{Cc}\\p{Cf}\\p{Co}"},
    {"javaLetter", "\\p{L}"},
    {"javaLetterOrDigit", "\\p{L}\\p{Nd}"},
    {"javaJavaIdentifierStart", "\\p{L}\\p{Nl}\\p{Sc}\\p{Pc}"},
    {"javaJavaIdentifierPart", "\\p{L}\\p{Nl}\\p{Sc}\\p{Pc}\\p{Nd}\\p{Mc}\\p{Mn}" IGNORABLE},
    {"javaUnicodeIdentifierStart", "\\p{ID_Start}"},
    {"javaUnicodeIdentifierPart", "\\p{ID_Continue}" IGNORABLE},
    {"javaIdentifierIgnorable", IGNORABLE},
    {"javaSpaceChar", "\\p{Z}"},
    {"javaWhitespace",
     "\\t-\\r\\x1c-\\x20\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}\\x{2029}\\x{205f}\\x{3000}"},
    {"javaISOControl", "\\p{Cc}"},
    {"javaMirrored", "\\p{Bidi_Mirrored}"},
};

static const char *members_of(const Property *property, RegexFlags flags) {
    return flags & REGEX_IGNORE_CASE && property->any_case ? property->any_case : property->members;
}

static const Property *find_unicode_property(const char *name) {
    for (size_t i = 0; i < FS_COUNT_OF(unicode_properties); i++)
        if (strcasecmp(name, unicode_properties[i].name) == 0) return &unicode_properties[i];
    return NULL;
}

static const char *category_members(Arena *arena, const char *name, RegexFlags flags) {
    for (size_t i = 0; i < FS_COUNT_OF(java_properties); i++)
        if (strcmp(name, java_properties[i].name) == 0) return members_of(&java_properties[i], flags);
    const Property *posix = find_unicode_property(name);
    if (posix && posix->ascii && flags & REGEX_UNICODE_CLASSES) return members_of(posix, flags);
    if (posix && posix->ascii && strcmp(name, posix->name) == 0)
        return flags & REGEX_IGNORE_CASE && posix->any_case ? "a-zA-Z" : posix->ascii;
    int32_t mask = u_getPropertyValueEnum(UCHAR_GENERAL_CATEGORY_MASK, name);
    const char *brief = u_getPropertyValueName(UCHAR_GENERAL_CATEGORY_MASK, mask, U_SHORT_PROPERTY_NAME);
    return brief && strcmp(brief, name) == 0 ? arena_printf(arena, "\\p{%s}", name) : NULL;
}

static const char *script_members(Arena *arena, const char *name) {
    const char *script =
        u_getPropertyValueName(UCHAR_SCRIPT, u_getPropertyValueEnum(UCHAR_SCRIPT, name), U_LONG_PROPERTY_NAME);
    return script ? arena_printf(arena, "\\p{sc:%s}", script) : NULL;
}

static const char *block_members(Arena *arena, const char *name) {
    int32_t block = u_getPropertyValueEnum(UCHAR_BLOCK, name), first = 0, last = 0;
    USet *set = block > 0 ? uset_openEmpty() : NULL;
    if (!set) return NULL;
    UErrorCode status = U_ZERO_ERROR;
    uset_applyIntPropertyValue(set, UCHAR_BLOCK, block, &status);
    uset_getItem(set, 0, &first, &last, NULL, 0, &status);
    uset_close(set);
    return U_SUCCESS(status) ? arena_printf(arena, "\\x{%x}-\\x{%x}", (unsigned)first, (unsigned)last) : NULL;
}

/* What follows `key` in "key=value", or NULL. */
static const char *value_after(const char *name, const char *brief_key, const char *key) {
    if (strncasecmp(name, brief_key, strlen(brief_key)) == 0) return name + strlen(brief_key);
    return strncasecmp(name, key, strlen(key)) == 0 ? name + strlen(key) : NULL;
}

const char *regex_property_members(Arena *arena, const char *name, RegexFlags flags) {
    const char *value;
    if ((value = value_after(name, "sc=", "script="))) return script_members(arena, value);
    if ((value = value_after(name, "blk=", "block="))) return block_members(arena, value);
    if ((value = value_after(name, "gc=", "general_category="))) return category_members(arena, value, flags);
    if (strncmp(name, "In", 2) == 0) return block_members(arena, name + 2);
    if (strncmp(name, "Is", 2) != 0) return category_members(arena, name, flags);
    const Property *property = find_unicode_property(name + 2);
    const char *members = property ? members_of(property, flags) : category_members(arena, name + 2, flags);
    return members ? members : script_members(arena, name + 2);
}
