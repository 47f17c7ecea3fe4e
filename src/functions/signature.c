#include "functions/signature.h"

#include "base/text_buffer.h"
#include "functions/coercion.h"
#include "text/scanner.h"
#include "text/type_text.h"

typedef struct Parameter {
    Bytes types, shown_default;
    bool optional, has_default, repeats, constant, exact;
} Parameter;

/* Takes the text up to one of `stops` that is outside any brackets. */
static Bytes scan_until(Scanner *scanner, const char *stops) {
    const char *start = scanner->at;
    for (int depth = 0; !scanner_done(scanner) && (depth > 0 || !strchr(stops, *scanner->at)); scanner->at++)
        depth += (*scanner->at == '<' || *scanner->at == '(') - (*scanner->at == '>' || *scanner->at == ')');
    return (Bytes){start, (size_t)(scanner->at - start)};
}

/* False at the arrow, which it steps past. */
static bool next_parameter(Scanner *scanner, Parameter *out) {
    scanner_accept(scanner, ',');
    scanner_skip_space(scanner);
    if (scanner_accept_word(scanner, "-> ") || scanner_done(scanner)) return false;
    *out = (Parameter){.optional = scanner_accept(scanner, '[')};
    out->constant = scanner_accept_word(scanner, "const ");
    out->exact = scanner_accept_word(scanner, "exact ");
    out->types = scan_until(scanner, ", ]=.");
    out->has_default = scanner_accept(scanner, '=');
    if (out->has_default) {
        out->shown_default = (Bytes){scanner->at, strcspn(scanner->at, "]")};
        scanner->at += out->shown_default.size;
    }
    scanner_accept(scanner, ']');
    out->repeats = scanner_accept_word(scanner, "...");
    return true;
}

void signature_arity(const char *signature, uint32_t *min, uint32_t *max) {
    Scanner scanner = scanner_of(bytes_of(signature));
    *min = *max = 0;
    for (Parameter parameter; next_parameter(&scanner, &parameter);) {
        *min += !parameter.optional;
        *max = parameter.repeats ? UINT32_MAX : *max + 1;
    }
}

typedef struct TypeClass {
    const char *name;
    TypeKind first, last;
    const Type *fallback; /* what an argument from outside the class is cast to */
} TypeClass;

static const TypeClass *find_class(Bytes name) {
    static const Type decimal = {TYPE_DECIMAL, LAYOUT_INT128, .precision = 38, .scale = 18};
    static const TypeClass classes[] = {
        {"any", TYPE_NULL, TYPE_STRUCT},
        {"orderable", TYPE_NULL, TYPE_STRUCT},
        {"lambda", TYPE_NULL, TYPE_STRUCT},
        {"T", TYPE_NULL, TYPE_STRUCT},
        {"numeric", TYPE_BYTE, TYPE_DECIMAL, &type_double},
        {"integral", TYPE_BYTE, TYPE_LONG, &type_int},
        {"decimal", TYPE_DECIMAL, TYPE_DECIMAL, &decimal},
        {"any_timestamp", TYPE_TIMESTAMP, TYPE_TIMESTAMP_NTZ, &type_timestamp},
        {"year_month", TYPE_YEAR_MONTH, TYPE_YEAR_MONTH, &type_year_month},
        {"day_time", TYPE_DAY_TIME, TYPE_DAY_TIME, &type_day_time},
        {"array", TYPE_ARRAY, TYPE_ARRAY},
        {"map", TYPE_MAP, TYPE_MAP},
        {"struct", TYPE_STRUCT, TYPE_STRUCT},
    };
    for (size_t i = 0; i < FS_COUNT_OF(classes); i++)
        if (bytes_equal(name, bytes_of(classes[i].name))) return &classes[i];
    return NULL;
}

static FsStatus resolve_type(Arena *arena, Bytes name, const BoundFunction *bound, const Type **out, FsError *err) {
    if (name.data[0] != '$') return type_parse_ddl(arena, name, NULL, out, err);
    *out = bound->arg_types[name.data[1] - '1'];
    return FS_OK;
}

static const Type *cast_into_class(Arena *arena, const TypeClass *class, const Type *given,
                                   const SqlSettings *settings) {
    if (class->first == TYPE_DECIMAL && type_is_numeric(given)) return coerce_decimal_for(arena, given);
    const Type *target = class->first == TYPE_TIMESTAMP ? session_timestamp_type(settings) : class->fallback;
    if (given->kind == TYPE_NULL) return target;
    bool takes_casts = target && class->last != TYPE_LONG && !type_is_ansi_interval(target);
    return takes_casts && coerce_is_implicit(given, target, settings) ? target : NULL;
}

/* Leaves `*out` NULL if no alternative fits. */
static FsStatus choose_type(Arena *arena, Bytes types, bool with_cast, const Type *given, const BoundFunction *bound,
                            const Type **out, FsError *err) {
    for (Scanner scanner = scanner_of(types); !*out && !scanner_done(&scanner); scanner_accept(&scanner, '|')) {
        Bytes name = scan_until(&scanner, "|");
        const TypeClass *class = find_class(name);
        const Type *type;
        if (class && with_cast) {
            *out = cast_into_class(arena, class, given, &bound->settings);
        } else if (class) {
            *out = given->kind >= class->first && given->kind <= class->last ? given : NULL;
        } else {
            FS_TRY(resolve_type(arena, name, bound, &type, err));
            if (type_same(given, type)) *out = given;
            if (with_cast && coerce_is_implicit(given, type, &bound->settings)) *out = type;
        }
    }
    return FS_OK;
}

static FsStatus apply_parameter(Arena *arena, const Parameter *parameter, const Argument *arg, uint32_t index,
                                BoundFunction *bound, FsError *err) {
    const Type *type = NULL;
    FS_TRY(choose_type(arena, parameter->types, false, arg->type, bound, &type, err));
    if (!parameter->exact || arg->type->kind == TYPE_NULL)
        FS_TRY(choose_type(arena, parameter->types, true, arg->type, bound, &type, err));
    if (!type) {
        TextBuffer wanted = text_make(arena);
        for (size_t i = 0; i < parameter->types.size; i++) {
            char letter = parameter->types.data[i];
            if (letter == '|')
                text_puts(&wanted, "\" or \"");
            else
                text_putc(&wanted, (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter));
        }
        return fail_input_type(arena, index, text_string(&wanted), arg->type, err);
    }
    if (parameter->constant && !arg->constant)
        return fs_fail(err, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "Argument %u of `%s` should be a constant.",
                       index + 1, bound->def->name);
    bound->arg_types[index] = type;
    return text_is_word(parameter->types, "orderable") ? check_orderable(arena, bound->def->name, type, err) : FS_OK;
}

static FsStatus unify(Arena *arena, IndexList members, BoundFunction *bound, const Type **out, FsError *err) {
    const Type **types = arena_array(arena, const Type *, members.count);
    for (uint32_t i = 0; i < members.count; i++) types[i] = bound->arg_types[members.items[i]];
    *out = coerce_common_type_of(arena, types, members.count, &bound->settings);
    if (!*out) return fail_different_types(arena, bound->def->name, types, members.count, err);
    LIST_EACH (index, members) bound->arg_types[*index] = *out;
    return FS_OK;
}

/* Puts the defaults that were left out after the "$*" of the column name. */
static void show_defaults(Arena *arena, Bytes defaults, BoundFunction *bound) {
    const char *display = bound->display ? bound->display : arena_printf(arena, "%s($*)", bound->def->name);
    const char *all = strstr(display, "$*");
    if (!all) return;
    int skipped = bound->arg_count == 0 ? 2 : 0; /* the leading comma */
    bound->display = arena_printf(arena, "%.*s%.*s%s", (int)(all + 2 - display), display, (int)defaults.size - skipped,
                                  defaults.data + skipped, all + 2);
}

FsStatus signature_apply(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Scanner scanner = scanner_of(bytes_of(bound->def->signature));
    TextBuffer defaults = text_make(arena);
    IndexList shared = {0};
    uint32_t index = 0;
    for (Parameter parameter; next_parameter(&scanner, &parameter);) {
        uint32_t end = parameter.repeats ? bound->arg_count : FS_MIN(index + 1, bound->arg_count);
        if (index == end && parameter.has_default) {
            text_puts(&defaults, ", ");
            text_append(&defaults, parameter.shown_default);
        }
        for (; index < end; index++) {
            FS_TRY(apply_parameter(arena, &parameter, &args[index], index, bound, err));
            if (text_is_word(parameter.types, "T")) list_push(arena, &shared, index);
        }
    }
    if (defaults.size > 0) show_defaults(arena, text_bytes(&defaults), bound);
    bound->result_type = &type_null;
    if (shared.count > 0) FS_TRY(unify(arena, shared, bound, &bound->result_type, err));

    Bytes result = scanner_rest(&scanner);
    if (text_is_word(result, "T") || text_is_word(result, "?")) return FS_OK;
    const TypeClass *class = find_class(result);
    if (!class) return resolve_type(arena, result, bound, &bound->result_type, err);
    bound->result_type = class->fallback;
    return FS_OK;
}
