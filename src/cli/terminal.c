#include "cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>
#include <unistd.h>

/* Those that change the direction of text can disguise it too. */
static bool is_control(UChar32 character) {
    return (character < ' ' && character != '\n') || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

void terminal_escape(TextBuffer *out, Bytes text) {
    size_t copied = 0;
    for (size_t next = 0; next < text.size;) {
        size_t start = next;
        UChar32 character;
        U8_NEXT((const uint8_t *)text.data, next, text.size, character);
        if (character >= 0 && !is_control(character)) continue;
        text_append(out, (Bytes){text.data + copied, start - copied});
        copied = next;
        if (character < 0 || character == '\t' || character == '\r')
            text_puts(out, character < 0 ? "\xEF\xBF\xBD" : character == '\t' ? "\\t" : "\\r");
        else
            text_printf(out, "\\u%04x", (unsigned)character);
    }
    if (copied < text.size) text_append(out, (Bytes){text.data + copied, text.size - copied});
}

static size_t character_width(UChar32 character) {
    if (character < 0x300) return 1;
    if (U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) return 0;
    int32_t width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

size_t terminal_width(Bytes line) {
    size_t width = 0;
    for (size_t next = 0; next < line.size;) {
        UChar32 character;
        U8_NEXT_OR_FFFD((const uint8_t *)line.data, next, line.size, character);
        width += character_width(character);
    }
    return width;
}

#define ERASE_LINE "\r\x1b[K"

/* A line that wrapped could not be erased. */
static int columns_to_use(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

void progress_bar_draw(ProgressBar *bar, double elapsed_seconds) {
    static const char full[] = "##############################";
    enum { WIDTH = sizeof(full) - 1 };
    uint32_t count = bar->progress.morsel_count, done = bar->progress.morsels_done,
             step = bar->progress.pipelines_started;
    double fraction = count > 0 ? (double)FS_MIN(done, count) / count : 0;
    char line[128];
    snprintf(line, sizeof(line), "[%-*.*s] %3d%% of step %u, %.1f s", WIDTH, (int)(fraction * WIDTH), full,
             (int)(fraction * 100), FS_MAX(step, 1), elapsed_seconds);
    pthread_mutex_lock(&bar->lock);
    if (bar->is_wanted) fprintf(stderr, ERASE_LINE "%.*s", columns_to_use(), line);
    bar->is_drawn = bar->is_wanted;
    pthread_mutex_unlock(&bar->lock);
}

void progress_bar_remove(ProgressBar *bar) {
    pthread_mutex_lock(&bar->lock);
    if (bar->is_drawn) fputs(ERASE_LINE, stderr);
    bar->is_wanted = bar->is_drawn = false;
    pthread_mutex_unlock(&bar->lock);
}
