/* Runs the doctor on bytes. Errors are fine; a crash, a leak or a report that breaks its format is a finding. */
#pragma once

#include <stdlib.h>

#include "base/text_buffer.h"
#include "doctor/doctor.h"

static void check_finding(const json_t *report, const json_t *finding) {
    static const char *const texts[] = {"rule", "severity", "node", "evidence", "fix", "code"};
    for (size_t i = 0; i < FS_COUNT_OF(texts); i++)
        if (json_string_length(json_object_get(finding, texts[i])) == 0) abort();
    const json_t *plan = json_object_get(finding, "plan"), *node = json_object_get(finding, "node_id");
    const json_t *nodes =
        json_object_get(json_array_get(json_object_get(report, "plans"), json_integer_value(plan)), "nodes");
    if (node && (!plan || !json_array_get(nodes, json_integer_value(node)))) abort();
}

static void diagnose_bytes(Bytes input) {
    static FsError err;
    json_t *report;
    if (doctor_diagnose_text(input, &report, &err) != FS_OK) return;
    const json_t *findings = json_object_get(report, "findings");
    if (!findings) abort();
    for (size_t i = 0; i < json_array_size(findings); i++) check_finding(report, json_array_get(findings, i));
    json_t *comparison = doctor_compare(report, report);
    if (json_array_size(json_object_get(comparison, "stayed")) != json_array_size(findings)) abort();
    json_decref(comparison);
    json_decref(report);
}

/* A byte from 0x80 on stands for one of the words, so that the fuzzer needs no corpus to get far. */
static inline void diagnose_words(const char *start, const char *const *words, size_t count, const uint8_t *data,
                                  size_t size) {
    Arena arena = arena_make(NULL);
    TextBuffer text = text_make(&arena);
    text_puts(&text, start);
    for (size_t i = 0; i < size; i++) {
        if (data[i] < 0x80)
            text_putc(&text, (char)data[i]);
        else
            text_puts(&text, words[data[i] % count]);
    }
    diagnose_bytes(text_bytes(&text));
    diagnose_bytes((Bytes){(const char *)data, size});
    arena_free(&arena);
}
