/* `sentences`. Java's rules for English differ from Unicode's, which would split "well-known". */
#include <unicode/uchar.h>

#include "base/utf8.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/number_text.h"
#include "text/regex.h"

#define SPACE "[\\t\\r\\f\\n\\u2028\\p{Zs}]"
#define CLOSERS "\\p{Pe}\\p{Pf}\"'"
#define PERIODS ".\\uff0e"
#define MARKS "!?\\u3002\\uff01\\uff1f"
#define SYMBOL "[^\\p{L}\\p{N}\\p{Cf}\\p{Pe}\\p{Pf}\\t\\r\\f\\n\\u2028\\u2029\\p{Zs}," PERIODS MARKS "]"

/* A period ends a sentence only if what follows looks like the start of another. */
static const char sentence_end[] =
    "[" MARKS "][" MARKS PERIODS CLOSERS "]*" SPACE "*\\u2029?|\\u2029|[\\u0964\\u0965]" SPACE "*"
    "|[" PERIODS "][" PERIODS CLOSERS "]*+(?:" SPACE "++(?=[\\p{L}&&\\P{Ll}])|" SPACE "{2,}+(?=\\p{L})|" SPACE
    "*+(?=" SYMBOL "++\\p{L}))";

#define KANJI "\\u3005\\u4e00-\\u9fa5\\uf900-\\ufa2d"
#define KATAKANA "\\u30a1-\\u30fa\\u30fd\\u30fe"
#define HIRAGANA "\\u3041-\\u3094\\u309d\\u309e"
#define KANA_MARKS "\\u3099-\\u309c\\u30fb\\u30fc"
#define ACCENTS "[\\p{Mn}\\p{Me}\\p{Cf}]*+"
#define LETTERS "(?:[\\p{L}\\p{Mc}&&[^" KANJI KATAKANA HIRAGANA KANA_MARKS "]]" ACCENTS ")++"
#define DIGITS "(?:\\p{N}" ACCENTS ")++"
#define WORD LETTERS "(?:[\\p{Pd}\\p{Pc}\\u2027\"'.]" LETTERS ")*+[\\u0964\\u0965]?"
#define NUMBER DIGITS "(?:[\"',\\u066b.]" DIGITS ")*+"
#define NUMBERS_AND_WORDS "(?:" NUMBER WORD ")*+(?:" NUMBER "[%&\\u00a2\\u066a\\u2030\\u2031]?)?"

static const char word[] =
    "[\\p{Sc}#.&&[^\\u00a2]]" NUMBERS_AND_WORDS "|[" KATAKANA KANA_MARKS "]+|[" HIRAGANA KANA_MARKS "]+|[" KANJI "]+"
    "|(?:" WORD ")?" NUMBERS_AND_WORDS;

typedef struct Breaks {
    Regex *sentence_end, *word;
} Breaks;

static FsStatus add_words(Regex *regex, Bytes sentence, VectorBuilder *words, FsError *err) {
    regex_start(regex, sentence);
    for (bool found;;) {
        FS_TRY(regex_find(regex, &found, err));
        if (!found) return FS_OK;
        Bytes token = regex_group(regex, 0);
        int32_t first = token.size ? code_point_next(token, &(size_t){0}) : 0;
        if (first <= UINT16_MAX && u_isalnum(first)) FS_TRY(add_string(words, token, err));
    }
}

static FsStatus sentences_rule(const Call *call, uint32_t row, VectorBuilder *sentences, FsError *err) {
    if (vector_is_null(call->args[0], row)) return put_null(call, row);
    if (call->arg_count > 1 && !vector_is_null(call->args[1], row) && text_is_word(text_at(call, 1, row), "th"))
        return fs_unsupported(err, "`sentences` in Thai");
    const Breaks *breaks = *call->state;
    Bytes text = utf8_repair(call->arena, text_at(call, 0, row));
    regex_start(breaks->sentence_end, text);
    for (size_t start = 0, end; start < text.size; start = end) {
        bool found;
        FS_TRY(regex_find(breaks->sentence_end, &found, err));
        end = found ? regex_match_end(breaks->sentence_end) : text.size;
        FS_TRY(add_words(breaks->word, bytes_between(text, start, end), sentences->children, err));
        FS_TRY(builder_close_row(sentences, err));
    }
    return FS_OK;
}

static FsStatus sentences_kernel(const Call *call, FsError *err) {
    if (!*call->state) {
        Breaks *breaks = arena_new(call->state_arena, Breaks);
        FS_TRY(regex_compile(call->state_arena, bytes_of(sentence_end), &breaks->sentence_end, err));
        FS_TRY(regex_compile(call->state_arena, bytes_of(word), &breaks->word, err));
        *call->state = breaks;
    }
    return each_string_array(call, sentences_rule, err);
}

static FsStatus bind_sentences(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = type_array(arena, type_array(arena, &type_string, false), false);
    return FS_OK;
}

/* clang-format off */
const FunctionDef sentence_functions[] = {
    {"sentences", "string, [string=], [string=] -> ?", FN_TAKES_CONSTANTS | FN_SEES_NULLS | FN_ALWAYS_NULLABLE,
     .kernel = sentences_kernel, .bind = bind_sentences, .summary = "The words of each sentence."},
    {0},
};
/* clang-format on */
