/* The table functions that describe the dialect. */
#include <unicode/ucol.h>
#include <unicode/uloc.h>
#include <unicode/ustring.h>

#include "analyze/analyzer.h"
#include "data/collation.h"
#include "plan/text_rows.h"

static const char keywords[] =
    "ADD AFTER AGGREGATE ALL ALTER ALWAYS ANALYZE AND ANTI ANY ANY_VALUE ARCHIVE ARRAY AS ASC AT ATOMIC AUTHORIZATION "
    "BEGIN BETWEEN BIGINT BINARY BINDING BOOLEAN BOTH BUCKET BUCKETS BY BYTE CACHE CALL CALLED CASCADE CASE CAST "
    "CATALOG CATALOGS CHANGE CHAR CHARACTER CHECK CLEAR CLUSTER CLUSTERED CODEGEN COLLATE COLLATION COLLECTION COLUMN "
    "COLUMNS COMMENT COMMIT COMPACT COMPACTIONS COMPENSATION COMPUTE CONCATENATE CONDITION CONSTRAINT CONTAINS "
    "CONTINUE COST CREATE CROSS CUBE CURRENT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DATA DATABASE "
    "DATABASES DATE DATEADD DATEDIFF DATE_ADD DATE_DIFF DAY DAYOFYEAR DAYS DBPROPERTIES DEC DECIMAL DECLARE DEFAULT "
    "DEFINED DEFINER DELAY DELETE DELIMITED DESC DESCRIBE DETERMINISTIC DFS DIRECTORIES DIRECTORY DISTINCT DISTRIBUTE "
    "DIV DO DOUBLE DROP ELSE ELSEIF END ENFORCED ESCAPE ESCAPED EVOLUTION EXCEPT EXCHANGE EXCLUDE EXECUTE EXISTS EXIT "
    "EXPLAIN EXPORT EXTEND EXTENDED EXTERNAL EXTRACT FALSE FETCH FIELDS FILEFORMAT FILTER FIRST FLOAT FLOW FOLLOWING "
    "FOR FOREIGN FORMAT FORMATTED FOUND FROM FULL FUNCTION FUNCTIONS GENERATED GEOGRAPHY GEOMETRY GLOBAL GRANT GROUP "
    "GROUPING HANDLER HAVING HOUR HOURS IDENTIFIER IDENTITY IF IGNORE ILIKE IMMEDIATE IMPORT IN INCLUDE INCREMENT "
    "INDEX INDEXES INNER INPATH INPUT INPUTFORMAT INSERT INT INTEGER INTERSECT INTERVAL INTO INVOKER IS ITEMS ITERATE "
    "JOIN JSON KEY KEYS LANGUAGE LAST LATERAL LAZY LEADING LEAVE LEFT LEVEL LIKE LIMIT LINES LIST LOAD LOCAL LOCATION "
    "LOCK LOCKS LOGICAL LONG LOOP MACRO MAP MATCHED MATERIALIZED MAX MERGE MICROSECOND MICROSECONDS MILLISECOND "
    "MILLISECONDS MINUS MINUTE MINUTES MODIFIES MONTH MONTHS MSCK NAME NAMESPACE NAMESPACES NANOSECOND NANOSECONDS "
    "NATURAL NO NONE NORELY NOT NULL NULLS NUMERIC OF OFFSET ON ONLY OPTION OPTIONS OR ORDER OUT OUTER OUTPUTFORMAT "
    "OVER OVERLAPS OVERLAY OVERWRITE PARTITION PARTITIONED PARTITIONS PERCENT PIVOT PLACING POSITION PRECEDING "
    "PRIMARY PRINCIPALS PROCEDURE PROCEDURES PROPERTIES PURGE QUARTER QUERY RANGE READS REAL RECORDREADER "
    "RECORDWRITER RECOVER RECURSION RECURSIVE REDUCE REFERENCES REFRESH RELY RENAME REPAIR REPEAT REPEATABLE REPLACE "
    "RESET RESPECT RESTRICT RETURN RETURNS REVOKE RIGHT ROLE ROLES ROLLBACK ROLLUP ROW ROWS SCHEMA SCHEMAS SECOND "
    "SECONDS SECURITY SELECT SEMI SEPARATED SERDE SERDEPROPERTIES SESSION_USER SET SETS SHORT SHOW SINGLE SKEWED "
    "SMALLINT SOME SORT SORTED SOURCE SPECIFIC SQL SQLEXCEPTION SQLSTATE START STATISTICS STORED STRATIFY STREAM "
    "STREAMING STRING STRUCT SUBSTR SUBSTRING SYNC SYSTEM_TIME SYSTEM_VERSION TABLE TABLES TABLESAMPLE TARGET "
    "TBLPROPERTIES TERMINATED THEN TIME TIMEDIFF TIMESTAMP TIMESTAMPADD TIMESTAMPDIFF TIMESTAMP_LTZ TIMESTAMP_NTZ "
    "TINYINT TO TOUCH TRAILING TRANSACTION TRANSACTIONS TRANSFORM TRIM TRUE TRUNCATE TRY_CAST TYPE UNARCHIVE "
    "UNBOUNDED UNCACHE UNION UNIQUE UNKNOWN UNLOCK UNPIVOT UNSET UNTIL UPDATE USE USER USING VALUE VALUES VAR VARCHAR "
    "VARIABLE VARIANT VERSION VIEW VIEWS VOID WATERMARK WEEK WEEKS WHEN WHERE WHILE WINDOW WITH WITHIN WITHOUT X YEAR "
    "YEARS ZONE ";

/* None is reserved unless spark.sql.ansi.enforceReservedKeywords is on, which we refuse. */
static TextRows list_keywords(Arena *arena) {
    TextRows rows = TEXT_ROWS(arena, {"keyword", &type_string}, {"reserved", &type_boolean});
    for (const char *word = keywords; *word; word = strchr(word, ' ') + 1)
        ADD_ROW(&rows, arena_string(arena, (Bytes){word, strcspn(word, " ")}), truth_cell(false));
    return rows;
}

typedef int32_t LocalePart(const char *locale, const char *in_locale, UChar *out, int32_t capacity, UErrorCode *status);

static const char *in_english(Arena *arena, LocalePart *part, const char *locale) {
    enum { MAX_UNITS = 64, MAX_BYTES = 3 * MAX_UNITS + 1 };
    UChar units[MAX_UNITS];
    char *text = arena_alloc(arena, MAX_BYTES);
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = *locale ? part(locale, "en", units, MAX_UNITS, &status) : 0;
    u_strToUTF8(text, MAX_BYTES, NULL, units, count, &status);
    return count > 0 && U_SUCCESS(status) ? text : NULL;
}

static void add_collation(TextRows *rows, int family, int modifiers) {
    Arena *arena = rows->arena;
    Collation collation = (Collation)(family << COLLATION_FAMILY_SHIFT | modifiers);
    const char *locale = family >= FAMILY_UNICODE ? collation_locale(collation) : "";
    UVersionInfo icu;
    u_getVersion(icu);
    ADD_ROW(rows, "SYSTEM", "BUILTIN", collation_name(arena, collation),
            in_english(arena, uloc_getDisplayLanguage, locale), in_english(arena, uloc_getDisplayCountry, locale),
            modifiers & COLLATION_AI ? "ACCENT_INSENSITIVE" : "ACCENT_SENSITIVE",
            modifiers & COLLATION_CI || family == FAMILY_LCASE ? "CASE_INSENSITIVE" : "CASE_SENSITIVE",
            modifiers & COLLATION_RTRIM ? "RTRIM" : "NO_PAD",
            family >= FAMILY_UNICODE ? arena_printf(arena, "%d.%d.%d.%d", icu[0], icu[1], icu[2], icu[3]) : NULL);
}

static TextRows list_collations(Arena *arena) {
    enum { CI = COLLATION_CI, AI = COLLATION_AI, RTRIM = COLLATION_RTRIM };
    static const int modifiers[] = {0, AI, AI | RTRIM, CI, CI | AI, CI | AI | RTRIM, CI | RTRIM, RTRIM};
    TextRows rows = TEXT_ROWS(arena, {"CATALOG", &type_string}, {"SCHEMA", &type_string}, {"NAME", &type_string},
                              {"LANGUAGE", &type_string, true}, {"COUNTRY", &type_string, true},
                              {"ACCENT_SENSITIVITY", &type_string}, {"CASE_SENSITIVITY", &type_string},
                              {"PAD_ATTRIBUTE", &type_string}, {"ICU_VERSION", &type_string, true});
    for (int trim = 0; trim <= RTRIM; trim += RTRIM)
        for (int family = FAMILY_BINARY; family < FAMILY_UNICODE; family++) add_collation(&rows, family, trim);
    for (int family = FAMILY_UNICODE; family <= FAMILY_UNICODE + ucol_countAvailable(); family++) {
        if (strstr(collation_locale((Collation)(family << COLLATION_FAMILY_SHIFT)), "POSIX")) continue;
        for (size_t i = 0; i < FS_COUNT_OF(modifiers); i++) add_collation(&rows, family, modifiers[i]);
    }
    return rows;
}

FsStatus analyze_system_table(Analyzer *analyzer, const FunctionDef *def, const Expr *call, Plan **out) {
    FS_TRY(function_check_arity(analyzer->arena, def, call->args.count, analyzer->err));
    TextRows rows = (strcmp(def->name, "collations") == 0 ? list_collations : list_keywords)(analyzer->arena);
    return text_rows_plan(&rows, out, analyzer->err);
}
