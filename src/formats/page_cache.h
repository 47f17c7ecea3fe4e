/* What a cached frame keeps of its files: the pages that queries have read, decompressed and still encoded. Scans work
 * as ever, so they skip the same columns and rows, and give the same bits. Any number of threads may use it. */
#pragma once

#include "formats/listing.h"
#include "plan/plan.h"

typedef struct PageCache PageCache;

/* It grows in `arena`, which nothing else may use. */
PageCache *page_cache_new(Arena *arena);
size_t page_cache_bytes(PageCache *cache);

/* Whether a scan of this source reads pages. */
bool source_has_pages(const Source *source);

/* Names the bytes at an offset of one version of a file. */
Fingerprint page_key(const FileInfo *file, uint64_t offset);

/* NULL if it is not kept. */
const void *page_cache_find(PageCache *cache, Fingerprint key);
/* Room for a page to be kept in, or NULL if memory is wanted elsewhere. */
void *page_cache_reserve(PageCache *cache, size_t size_bytes);
/* `page` lies in such room. */
void page_cache_add(PageCache *cache, Fingerprint key, const void *page);

/* Holds the files open and sets their `held`, so that they can be read after they are deleted. It does that for local
 * files, as far as a share of the process's descriptors goes. */
void page_cache_hold_files(PageCache *cache, const QueryContext *query, DataFileList files);
