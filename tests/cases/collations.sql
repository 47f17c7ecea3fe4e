SELECT s COLLATE UTF8_LCASE = 'Apple' a, s COLLATE UNICODE < 'b' b, s COLLATE UNICODE_CI = 'Apple' c, s COLLATE UNICODE_AI = 'Apple' d, s COLLATE UNICODE_CI_AI <=> 'apple' e FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n)
SELECT s COLLATE UTF8_BINARY_RTRIM = 'apple' a, s COLLATE sv > 'z' b, s COLLATE de_AUT_CI_RTRIM >= 'APPLE' c, s COLLATE UTF8_LCASE IN ('BANANA', 'x') d FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n)
SELECT contains(c, 'PL') a, startswith(c, 'ä') b, endswith(c, 'LE') d, instr(c, 'N') e, replace(c, 'p', '-') f, c LIKE '_PP%' g, contains(c, 'i') h FROM (SELECT s COLLATE UTF8_LCASE c FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n))
SELECT upper(s COLLATE UTF8_LCASE) a, length(s COLLATE UNICODE) b, collation(substr(s COLLATE unicode_rtrim_ci, 2) || s) c, collation(s) d, coalesce(s COLLATE UNICODE, 'x') e, array(s COLLATE UNICODE, 'x') f, CAST(s COLLATE UNICODE AS STRING) = 'APPLE' g FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n)
SELECT sum(n), count(*), lower(c) FROM (SELECT s COLLATE UTF8_LCASE c, n FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n)) GROUP BY c ORDER BY 1, 2
SELECT count(*) FROM (SELECT DISTINCT s COLLATE UNICODE_CI_AI FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n))
SELECT n FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n) ORDER BY s COLLATE UNICODE, n
SELECT n, count(*) OVER (PARTITION BY s COLLATE UTF8_LCASE) a, rank() OVER (ORDER BY s COLLATE UTF8_LCASE) b FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n) ORDER BY n
SELECT n FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n) JOIN VALUES ('Apple') u(k) ON s COLLATE UTF8_LCASE = k ORDER BY n
SELECT n FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n) WHERE s COLLATE UTF8_LCASE IN (SELECT collate('Apple', 'UTF8_LCASE')) ORDER BY n
SELECT count(*) FROM (SELECT s COLLATE UTF8_LCASE FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n) EXCEPT SELECT collate('Apple', 'UTF8_LCASE'))
SELECT s COLLATE UNICODE = s COLLATE UTF8_LCASE FROM VALUES ('apple', 1), ('APPLE', 2), ('Äpple', 3), ('apple ', 4), ('Banana', 5), ('İ', 6), (NULL, 7) t(s, n)
SELECT a = b FROM (SELECT 'a' COLLATE UNICODE a, 'a' b)
SELECT collate('a', 'utf8_lcase_ci')
SELECT collate('a', 'en_US')
SELECT collate(1, 'unicode')
