/* Text that is safe to show, and the progress bar. */
#pragma once

#include "base/query_context.h"
#include "base/text_buffer.h"

/* Spells out each control character but the line feed as JSON does, and repairs bad UTF-8. */
void terminal_escape(TextBuffer *out, Bytes text);
/* The columns that an escaped line takes. */
size_t terminal_width(Bytes line);

/* On standard error. One thread draws it, and any may remove it. */
typedef struct ProgressBar {
    pthread_mutex_t lock;
    QueryProgress progress;
    bool is_wanted, is_drawn;
} ProgressBar;

void progress_bar_draw(ProgressBar *bar, double elapsed_seconds);
/* For good. */
void progress_bar_remove(ProgressBar *bar);
