/* What names and handles mean in one session. */
#pragma once

#include "catalog/shelf.h"

typedef struct Catalog {
    Shelf views;  /* analysed plans */
    Shelf pinned; /* analysed plans, by handle */
} Catalog;
