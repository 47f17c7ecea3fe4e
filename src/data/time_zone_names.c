/* Finds zones by the names that Java knows, and keeps them for the life of the process. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "data/time_zone.h"
#include "data/time_zone_file.h"

enum { NAME_BYTES = 64, PATH_BYTES = 4096, MAX_FILE_BYTES = 1 << 16, CACHE_BUCKETS = 512 };

typedef struct CachedZone {
    TimeZone zone;
    const char *key;
    struct CachedZone *next;
} CachedZone;

/* Readers take no lock: an entry is complete before it heads its bucket, and is never removed. */
static struct {
    CachedZone *_Atomic buckets[CACHE_BUCKETS];
    pthread_mutex_t lock;
    Arena arena;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* ZoneId.SHORT_IDS */
/* clang-format off */
static const char *const short_names[][2] = {
    {"ACT", "Australia/Darwin"}, {"AET", "Australia/Sydney"}, {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"}, {"AST", "America/Anchorage"}, {"BET", "America/Sao_Paulo"}, {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"}, {"CNT", "America/St_Johns"}, {"CST", "America/Chicago"}, {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"}, {"ECT", "Europe/Paris"}, {"EST", "-05:00"}, {"HST", "-10:00"},
    {"IET", "America/Indiana/Indianapolis"}, {"IST", "Asia/Kolkata"}, {"JST", "Asia/Tokyo"}, {"MIT", "Pacific/Apia"},
    {"MST", "-07:00"}, {"NET", "Asia/Yerevan"}, {"NST", "Pacific/Auckland"}, {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"}, {"PRT", "America/Puerto_Rico"}, {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"}, {"VST", "Asia/Ho_Chi_Minh"},
};
/* clang-format on */

const TimeZone *time_zone_utc(void) {
    static ZoneTransition always = {INT64_MIN, 0};
    static const TimeZone utc = {"UTC", {{&always, 1, 1}, INT64_MAX}};
    return &utc;
}

const char *time_zone_name(const TimeZone *zone) { return zone->name; }

/* Java's +h, +hh, +hhmm, +hhmmss, +hh:mm and +hh:mm:ss. Spark also takes one digit for the hour before a colon, and for
 * a closing minute. */
static bool parse_offset(const char *text, int *seconds) {
    static const char *const shapes[] = {"h",    "hh",   "hhmm",  "hhmmss",  "h:m",
                                         "hh:m", "h:mm", "hh:mm", "h:mm:ss", "hh:mm:ss"};
    if (text[0] != '+' && text[0] != '-') return false;
    for (size_t i = 0; i < FS_COUNT_OF(shapes); i++) {
        const char *shape = shapes[i], *at = text + 1;
        int parts[3] = {0};
        for (; *shape && (*shape == ':' ? *at == ':' : *at >= '0' && *at <= '9'); shape++, at++) {
            int *part = &parts[*shape == 'h' ? 0 : *shape == 'm' ? 1 : 2];
            if (*shape != ':') *part = *part * 10 + (*at - '0');
        }
        if (*shape || *at) continue;
        int total = (parts[0] * 60 + parts[1]) * 60 + parts[2];
        *seconds = text[0] == '-' ? -total : total;
        return parts[1] < 60 && parts[2] < 60 && total <= 18 * 3600;
    }
    return false;
}

static const char *offset_name(Arena *arena, const char *name, int prefix_size, int seconds) {
    if (seconds == 0) return prefix_size ? arena_printf(arena, "%.*s", prefix_size, name) : "Z";
    int total = abs(seconds);
    return arena_printf(arena, "%.*s%c%02d:%02d%s", prefix_size, name, seconds < 0 ? '-' : '+', total / 3600,
                        total / 60 % 60, total % 60 ? arena_printf(arena, ":%02d", total % 60) : "");
}

static bool load_fixed(Arena *arena, const char *name, TimeZone *zone) {
    int prefix_size = strncmp(name, "UTC", 3) == 0 || strncmp(name, "GMT", 3) == 0 ? 3 : strncmp(name, "UT", 2) ? 0 : 2;
    bool is_bare = (prefix_size > 0 && !name[prefix_size]) || strcmp(name, "Z") == 0;
    int seconds = 0;
    if (!is_bare && !parse_offset(name + prefix_size, &seconds)) return false;
    *zone = (TimeZone){offset_name(arena, name, prefix_size, seconds), {.cycle_start_micros = INT64_MAX}};
    list_push(arena, &zone->rules.transitions, (ZoneTransition){INT64_MIN, seconds * MICROS_PER_SECOND});
    return true;
}

/* With no dots and no leading slash, a name cannot leave the folder. The capital rules out the folder's other files. */
static bool is_region_name(const char *name) {
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-";
    return name[0] >= 'A' && name[0] <= 'Z' && !name[strspn(name, allowed)] && !strstr(name, "//");
}

static bool load_region(Arena *arena, const char *name, TimeZone *zone) {
    if (!is_region_name(name)) return false;
    const char *folder = getenv("TZDIR");
    Arena scratch = arena_make(NULL);
    FILE *file =
        fopen(arena_printf(&scratch, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name), "rbe");
    bool loaded = false;
    if (file) {
        char *contents = arena_alloc(&scratch, MAX_FILE_BYTES);
        loaded = zone_rules_parse(arena, (Bytes){contents, fread(contents, 1, MAX_FILE_BYTES, file)}, &zone->rules);
        fclose(file);
    }
    arena_free(&scratch);
    zone->name = arena_string(arena, bytes_of(name));
    return loaded;
}

static const TimeZone *search_bucket(const CachedZone *entry, const char *key) {
    while (entry && strcmp(entry->key, key) != 0) entry = entry->next;
    return entry ? &entry->zone : NULL;
}

static const TimeZone *load_into(CachedZone *_Atomic *bucket, const char *key) {
    const char *name = key;
    for (size_t i = 0; i < FS_COUNT_OF(short_names); i++)
        if (strcmp(key, short_names[i][0]) == 0) name = short_names[i][1];
    ArenaMark mark = arena_mark(&cache.arena);
    CachedZone *entry = arena_new(&cache.arena, CachedZone);
    if (!load_fixed(&cache.arena, name, &entry->zone) && !load_region(&cache.arena, name, &entry->zone)) {
        arena_rewind(&cache.arena, mark);
        return NULL;
    }
    entry->key = arena_string(&cache.arena, bytes_of(key));
    entry->next = *bucket;
    *bucket = entry;
    return &entry->zone;
}

const TimeZone *time_zone_lookup(Bytes name) {
    if (name.size == 0 || name.size >= NAME_BYTES || memchr(name.data, 0, name.size)) return NULL;
    if (bytes_equal(name, bytes_of("UTC"))) return time_zone_utc();
    char key[NAME_BYTES] = {0};
    memcpy(key, name.data, name.size);
    size_t hash = 0;
    for (size_t i = 0; i < name.size; i++) hash = hash * 31 + (uint8_t)key[i];
    CachedZone *_Atomic *bucket = &cache.buckets[hash % CACHE_BUCKETS];
    const TimeZone *zone = search_bucket(*bucket, key);
    if (zone) return zone;

    pthread_mutex_lock(&cache.lock);
    zone = search_bucket(*bucket, key);
    if (!zone) zone = load_into(bucket, key);
    pthread_mutex_unlock(&cache.lock);
    return zone;
}

FsStatus time_zone_find(Bytes name, const TimeZone **out, FsError *err) {
    *out = time_zone_lookup(name);
    if (*out) return FS_OK;
    return fs_fail(err, "INVALID_TIMEZONE",
                   "The time zone '%.*s' is invalid. Give a region such as 'America/Los_Angeles', or an offset from "
                   "-18:00 to +18:00.",
                   (int)FS_MIN(name.size, NAME_BYTES), name.size ? name.data : "");
}

const char *time_zone_default_name(void) {
    char link[PATH_BYTES] = {0};
    const char *name = getenv("TZ");
    if (!name || !*name) name = readlink("/etc/localtime", link, sizeof(link) - 1) > 0 ? link : "";
    if (*name == ':') name++;
    const char *folder = strstr(name, "zoneinfo/");
    if (folder) name = folder + strlen("zoneinfo/");
    if (strncmp(name, "posix/", strlen("posix/")) == 0) name += strlen("posix/");
    const TimeZone *zone = time_zone_lookup(bytes_of(name));
    if (zone) return zone->name;

    /* Java stands in the present offset for a zone that it cannot name. */
    time_t now = time(NULL);
    struct tm local;
    size_t size = localtime_r(&now, &local) ? strftime(link, sizeof(link), "GMT%z", &local) : 0;
    zone = time_zone_lookup((Bytes){link, size});
    return zone ? zone->name : "UTC";
}
