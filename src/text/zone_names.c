#include "text/zone_names.h"

#include "text/characters.h"

typedef struct ZoneNames {
    const char *brief[2], *full[2]; /* in standard time, then in daylight saving time */
    int standard_minutes;
    const char *zones; /* each followed by a space; the names are read as the first */
    bool only_printed; /* Java reads its names as those of some other zone */
} ZoneNames;

/* clang-format off */
static const ZoneNames known[] = {
    {{"UTC", "UTC"}, {"Coordinated Universal Time", "Coordinated Universal Time"}, 0, "UTC Etc/UTC "},
    {{"GMT", "GMT"}, {"Greenwich Mean Time", "Greenwich Mean Time"}, 0, "GMT Etc/GMT "},
    {{"EST", "EDT"}, {"Eastern Standard Time", "Eastern Daylight Time"}, -300,
     "America/New_York America/Toronto America/Detroit US/Eastern "},
    {{"CST", "CDT"}, {"Central Standard Time", "Central Daylight Time"}, -360,
     "America/Chicago America/Mexico_City America/Winnipeg US/Central "},
    {{"MST", "MDT"}, {"Mountain Standard Time", "Mountain Daylight Time"}, -420,
     "America/Denver America/Phoenix America/Edmonton US/Mountain "},
    {{"PST", "PDT"}, {"Pacific Standard Time", "Pacific Daylight Time"}, -480,
     "America/Los_Angeles America/Vancouver US/Pacific "},
    {{"AKST", "AKDT"}, {"Alaska Standard Time", "Alaska Daylight Time"}, -540, "America/Juneau America/Anchorage "},
    {{"HST", "HDT"}, {"Hawaii-Aleutian Standard Time", "Hawaii-Aleutian Daylight Time"}, -600, "Pacific/Honolulu "},
    {{"AST", "ADT"}, {"Atlantic Standard Time", "Atlantic Daylight Time"}, -240,
     "America/Halifax America/Puerto_Rico "},
    {{"NST", "NDT"}, {"Newfoundland Standard Time", "Newfoundland Daylight Time"}, -210, "America/St_Johns "},
    {{"BRT", "BRST"}, {"Brasilia Standard Time", "Brasilia Summer Time"}, -180, "America/Sao_Paulo "},
    {{"ART", "ARST"}, {"Argentina Standard Time", "Argentina Summer Time"}, -180, "America/Argentina/Buenos_Aires "},
    {{"CET", "CEST"}, {"Central European Standard Time", "Central European Summer Time"}, 60,
     "Europe/Paris Europe/Berlin Europe/Amsterdam Europe/Brussels Europe/Copenhagen Europe/Madrid Europe/Oslo "
     "Europe/Prague Europe/Rome Europe/Stockholm Europe/Vienna Europe/Warsaw Europe/Zurich "},
    {{"EET", "EEST"}, {"Eastern European Standard Time", "Eastern European Summer Time"}, 120,
     "Europe/Bucharest Europe/Athens Europe/Helsinki Europe/Kyiv Africa/Cairo "},
    {{"WET", "WEST"}, {"Western European Standard Time", "Western European Summer Time"}, 0,
     "Atlantic/Canary Europe/Lisbon "},
    {{"MSK", "MSD"}, {"Moscow Standard Time", "Moscow Summer Time"}, 180, "Europe/Moscow "},
    {{"TRT", "TRST"}, {"Turkey Time", "Turkey Summer Time"}, 180, "Europe/Istanbul "},
    {{"SAST", "SAST"}, {"South Africa Standard Time", "South Africa Summer Time"}, 120, "Africa/Johannesburg "},
    {{"WAT", "WAST"}, {"West Africa Standard Time", "West Africa Summer Time"}, 60, "Africa/Lagos "},
    {{"IRST", "IRDT"}, {"Iran Standard Time", "Iran Daylight Time"}, 210, "Asia/Tehran "},
    {{"NPT", "NPST"}, {"Nepal Time", "Nepal Summer Time"}, 345, "Asia/Kathmandu "},
    {{"ICT", "ICST"}, {"Indochina Time", "Indochina Summer Time"}, 420, "Asia/Bangkok "},
    {{"SGT", "SGST"}, {"Singapore Standard Time", "Singapore Summer Time"}, 480, "Asia/Singapore "},
    {{"HKT", "HKST"}, {"Hong Kong Standard Time", "Hong Kong Summer Time"}, 480, "Asia/Hong_Kong "},
    {{"KST", "KDT"}, {"Korean Standard Time", "Korean Daylight Time"}, 540, "Asia/Seoul "},
    {{"JST", "JDT"}, {"Japan Standard Time", "Japan Daylight Time"}, 540, "Asia/Tokyo "},
    {{"AWST", "AWDT"}, {"Australian Western Standard Time", "Australian Western Daylight Time"}, 480,
     "Australia/Perth "},
    {{"AEST", "AEDT"}, {"Australian Eastern Standard Time", "Australian Eastern Daylight Time"}, 600,
     "Australia/Sydney Australia/Melbourne Australia/Brisbane "},
    {{"LHST", "LHDT"}, {"Lord Howe Standard Time", "Lord Howe Daylight Time"}, 630, "Australia/Lord_Howe "},
    {{"NZST", "NZDT"}, {"New Zealand Standard Time", "New Zealand Daylight Time"}, 720, "Pacific/Auckland "},
    {{"CST", "CDT"}, {"China Standard Time", "China Daylight Time"}, 480, "Asia/Shanghai "},
    {{"IST", "IDT"}, {"India Standard Time", "India Daylight Time"}, 330,
     "Asia/Kolkata Asia/Calcutta ", .only_printed = true},
    {{"GST", "GDT"}, {"Gulf Standard Time", "Gulf Daylight Time"}, 240, "Asia/Dubai ", .only_printed = true},
    {{"GMT", "BST"}, {"Greenwich Mean Time", "British Summer Time"}, 0, "Europe/London ", .only_printed = true},
};
/* clang-format on */

static bool lists_zone(const ZoneNames *names, Bytes zone) {
    for (const char *next = names->zones; *next; next += strcspn(next, " ") + 1)
        if (bytes_equal(zone, (Bytes){next, strcspn(next, " ")})) return true;
    return false;
}

const char *zone_display_name(const TimeZone *zone, const ZonePeriod *period, bool in_full) {
    const char *id = time_zone_name(zone);
    for (const ZoneNames *names = known; names < known + FS_COUNT_OF(known); names++) {
        if (!lists_zone(names, bytes_of(id))) continue;
        /* An offset that lasted for years was the standard of its time. */
        bool is_daylight = period->offset_micros > names->standard_minutes * MICROS_PER_MINUTE &&
                           (Int128)period->last - period->first < 366 * MICROS_PER_DAY;
        return (in_full ? names->full : names->brief)[is_daylight];
    }
    bool is_offset = strchr(id, ':') || strcmp(id, "Z") == 0;
    return is_offset ? id : NULL;
}

const TimeZone *zone_take_display_name(Scanner *scanner, bool in_full) {
    for (const ZoneNames *names = known; names < known + FS_COUNT_OF(known); names++)
        for (int is_daylight = 0; is_daylight < 2 && !names->only_printed; is_daylight++)
            if (scanner_accept_word(scanner, (in_full ? names->full : names->brief)[is_daylight]))
                return time_zone_lookup((Bytes){names->zones, strcspn(names->zones, " ")});
    return NULL;
}
