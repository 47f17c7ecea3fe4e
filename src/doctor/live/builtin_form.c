/* Each step is written out wherever it is used, and the branches become `when`. A branch on which the function raises
 * is left out. */
#include "doctor/live/builtin_form.h"

#include "base/nesting.h"
#include "doctor/live/python_code.h"

enum { MAX_CODE_BYTES = 3000 };

typedef LIST_OF(Code) CodeList;

typedef struct Writer {
    Arena *arena;
    const Program *program;
    uint32_t loop_depth;
    NameList truths; /* the conditions that hold on the current path */
    BuiltinForm form;
} Writer;

/* What a loop's body gives, or whether it gives anything. */
typedef enum Wanted { WANTS_VALUE, WANTS_KEPT } Wanted;

/* `F.when(...).when(...)` without its `otherwise`. */
typedef struct Choice {
    const char *cases;
    Code otherwise; /* without text if no path gives a value */
} Choice;

static Code refuse(Writer *writer, const char *obstacle) {
    if (!writer->form.obstacle) writer->form.obstacle = obstacle;
    return (Code){0};
}

static Code checked(Writer *writer, Code code, const char *step) {
    if (!code.text)
        return refuse(writer, arena_printf(writer->arena, "Spark has no exact equal of its `%s` step", step));
    return strlen(code.text) > MAX_CODE_BYTES ? refuse(writer, "the expression would be too long to read") : code;
}

static Code write_expr(Writer *writer, const Expr *expr, const Block *block, CodeList columns) {
    Arena *arena = writer->arena;
    writer->form.needs_utc |= type_contains(expr->type, TYPE_TIMESTAMP);
    if (expr->constant) return checked(writer, code_of_constant(arena, expr->constant, 0), "constant");
    if (expr->kind == EXPR_COLUMN) return columns.items[columns_find(block->columns, expr->id)];
    Code *args = arena_new_array(arena, Code, expr->args.count + 1);
    for (uint32_t i = 0; i < expr->args.count; i++) args[i] = write_expr(writer, expr->args.items[i], block, columns);
    if (writer->form.obstacle) return (Code){0};
    if (expr->kind == EXPR_CAST)
        return checked(writer, code_of_cast(arena, args[0], expr->args.items[0]->type, expr->type), "cast");
    if (expr->kind == EXPR_FIELD) {
        Code name = code_of_text(arena, bytes_of(expr->args.items[0]->type->fields[expr->field_index].name));
        return checked(writer, CODE(arena, "@1[!2]", args[0], name), "field");
    }
    if (expr->kind != EXPR_CALL) return checked(writer, (Code){0}, "conditional");
    const char *name = expr->function->def->name;
    bool may_raise = false;
    Code call =
        checked(writer, code_of_call(arena, expr, args, &may_raise), strncmp(name, "py:", 3) == 0 ? name + 3 : name);
    return may_raise && writer->program->catches ? refuse(writer, "it catches exceptions that Spark would not") : call;
}

static Code whole(Writer *writer, Choice choice) {
    if (!*choice.cases) return choice.otherwise;
    if (choice.otherwise.is_value && strcmp(choice.otherwise.text, "None") == 0)
        return checked(writer, (Code){arena_printf(writer->arena, "F%s", choice.cases)}, "branch");
    Code last = choice.otherwise;
    return checked(writer, (Code){arena_printf(writer->arena, "F%s.otherwise(%s)", choice.cases, last.text)}, "branch");
}

static Choice write_block(Writer *writer, const Block *block, CodeList input, Wanted wanted);

static Code write_loop(Writer *writer, const Block *body, Code array, CodeList columns) {
    Arena *arena = writer->arena;
    const char *name = writer->loop_depth++ ? arena_printf(arena, "item%u", writer->loop_depth) : "item";
    Code item = {name};
    columns.capacity = 0;
    list_push(arena, &columns, item);
    Code is_kept = whole(writer, write_block(writer, body, columns, WANTS_KEPT));
    Code value = whole(writer, write_block(writer, body, columns, WANTS_VALUE));
    writer->loop_depth--;
    if (!is_kept.is_value || strcmp(is_kept.text, "True") != 0)
        array = CODE(arena, "F.filter($1, lambda $2: $3)", array, item, is_kept);
    if (value.text != name) array = CODE(arena, "F.transform($1, lambda $2: $3)", array, item, value);
    return checked(writer, array, "loop");
}

static bool is_value(Choice choice, const char *text) {
    return !*choice.cases && strcmp(choice.otherwise.text, text) == 0;
}

static Choice write_branches(Writer *writer, const Block *block, CodeList columns, Code condition, Wanted wanted) {
    if (writer->form.obstacle) return (Choice){""};
    const char *tests[] = {code_negation(writer->arena, condition).text, condition.text};
    LIST_EACH (truth, writer->truths)
        for (int side = 0; side < 2; side++)
            if (strcmp(*truth, tests[side]) == 0) return write_block(writer, block->branches[side], columns, wanted);
    Choice sides[2];
    for (int side = 0; side < 2; side++) {
        list_push(writer->arena, &writer->truths, tests[side]);
        sides[side] = write_block(writer, block->branches[side], columns, wanted);
        writer->truths.count--;
    }
    Choice no = sides[0], yes = sides[1];
    if (writer->form.obstacle) return (Choice){""};
    if (!no.otherwise.text || !yes.otherwise.text) return no.otherwise.text ? no : yes;
    if (strcmp(no.cases, yes.cases) == 0 && strcmp(no.otherwise.text, yes.otherwise.text) == 0) return no;
    if (is_value(no, "False") && is_value(yes, "True")) return (Choice){"", condition};
    if (is_value(no, "True") && is_value(yes, "False")) return (Choice){"", code_negation(writer->arena, condition)};
    /* The longer side goes last, where its cases join the chain. */
    bool is_flipped = strlen(yes.cases) > strlen(no.cases);
    Choice rest = is_flipped ? yes : no;
    Code test = is_flipped ? code_negation(writer->arena, condition) : condition;
    Code value = whole(writer, is_flipped ? no : yes);
    if (!value.text) return (Choice){""};
    const char *first = CODE(writer->arena, "$1", test).text;
    rest.cases = arena_printf(writer->arena, ".when(%s, %s)%s", first, value.text, rest.cases);
    return rest;
}

static Choice write_block(Writer *writer, const Block *block, CodeList input, Wanted wanted) {
    if (stack_is_low()) refuse(writer, "it nests too deeply");
    CodeList columns = {input.items, input.count};
    for (uint32_t i = 0; i < block->steps.count && !writer->form.obstacle; i++) {
        Code step = write_expr(writer, block->exprs.items[i], block, columns);
        if (block->steps.items[i].loop) step = write_loop(writer, block->steps.items[i].loop, step, columns);
        list_push(writer->arena, &columns, step);
    }
    if (block->end == END_INTERPRET && !block->raises)
        refuse(writer, "some values, such as text beyond ASCII or a null in a list, need Python's own rules");
    if (block->end == END_INTERPRET || writer->form.obstacle) return (Choice){""};
    if (wanted == WANTS_KEPT && block->end != END_BRANCH)
        return (Choice){"", {block->end == END_SKIP ? "False" : "True", true}};
    if (block->end == END_SKIP) return (Choice){""};
    Code last = write_expr(writer, block->exprs.items[block->steps.count], block, columns);
    return block->end == END_BRANCH ? write_branches(writer, block, columns, last, wanted) : (Choice){"", last};
}

const char *python_column_code(Arena *arena, const char *name) {
    TextBuffer quoted = text_make(arena);
    if (strpbrk(name, ".`*"))
        identifier_print(&quoted, name, true);
    else
        text_puts(&quoted, name);
    return CODE(arena, "F.col(!1)", code_of_text(arena, bytes_of(text_string(&quoted)))).text;
}

BuiltinForm builtin_form(Arena *arena, const Program *program, NameList arguments) {
    Writer writer = {arena, program};
    CodeList columns = {0};
    LIST_EACH (argument, arguments) list_push(arena, &columns, (Code){*argument});
    Choice choice = write_block(&writer, program->root, columns, WANTS_VALUE);
    Code result = writer.form.obstacle ? (Code){0} : whole(&writer, choice);
    /* Python's values and Spark's arithmetic have types of their own. Here the declared one is certain. */
    TypeKind kind = program->result_type->kind;
    bool has_type = kind == TYPE_STRING || kind == TYPE_BOOLEAN || kind == TYPE_DATE || kind == TYPE_TIMESTAMP;
    Code type = code_of_text(arena, bytes_of(type_simple_name(arena, program->result_type)));
    has_type |= result.type && type_same(result.type, program->result_type);
    result = has_type && !result.is_value ? result : CODE(arena, "@1.cast(!2)", result, type);
    writer.form.code = writer.form.obstacle ? NULL : result.text;
    return writer.form;
}
