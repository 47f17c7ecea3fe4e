CREATE TEMP VIEW pets AS SELECT * FROM VALUES (1, 'Rex', 'dog', 10, 31.5), (2, 'Tom', 'cat', 10, 4.0), (3, 'Kiwi', 'bird', 20, 0.1), (4, 'Ash', 'cat', NULL, 5.5), (5, NULL, 'dog', 30, NULL), (6, 'Pip', 'cat', 20, 4.0) t(id, name, kind, home, kilos)
CREATE TEMP VIEW homes AS SELECT * FROM VALUES (10, 'Oslo', array(1, 2)), (20, 'Lima', array()), (40, 'Oslo', NULL), (NULL, NULL, array(3)) t(home, town, floors)
SELECT kind k, count(*) n, n * 2 twice FROM pets GROUP BY k HAVING n > 1 ORDER BY twice DESC
SELECT kind, sum(kilos) kilos FROM pets GROUP BY kind HAVING kilos > 10 ORDER BY max(id)
SELECT upper(kind), id % 2, max(name) FROM pets GROUP BY ALL
SELECT id + 1 a, a * a b, b - a c, sum(id) OVER () d, d + c, struct(a) s FROM pets
SELECT DISTINCT kind FROM pets ORDER BY 1 DESC LIMIT 1 + 1 OFFSET 1
SELECT p.* EXCEPT (kilos, kind), h.* FROM pets p JOIN homes h USING (home)
SELECT * FROM pets NATURAL FULL JOIN homes
SELECT home, pets.home, homes.home FROM pets FULL JOIN homes USING (home)
SELECT id, town FROM pets, homes RIGHT JOIN range(2) r(n) ON n = size(floors) - 1 WHERE id < 3
SELECT kind, home, count(*), grouping_id(), grouping(home) FROM pets GROUP BY CUBE (kind, home) ORDER BY grouping(kind) + grouping(home), kind, home
SELECT kind, coalesce(home, -1), sum(home) FROM pets GROUP BY kind, ROLLUP (home) HAVING sum(id) > 4
SELECT id, id IS NULL, count(*) FROM pets WHERE id < 3 GROUP BY GROUPING SETS (id, (), ())
SELECT map(kind, 1, 'x', 2) m, count(*) FROM pets GROUP BY m
SELECT * FROM (SELECT kind, home, kilos FROM pets) PIVOT (count(*) n, max(kilos) top FOR home IN (10 ten, 20, NULL))
SELECT * FROM (SELECT id, home, kilos FROM pets) UNPIVOT INCLUDE NULLS (v FOR c IN (home h, kilos)) u WHERE u.id > 3
SELECT home, f.* FROM homes LATERAL VIEW OUTER posexplode(floors) f
SELECT kind, explode(sort_array(collect_list(id))) x, x + 1 FROM pets GROUP BY kind
SELECT home, x FROM homes LEFT JOIN LATERAL explode(floors) t(x) ON x > 1
SELECT town, (SELECT count(*) FROM pets WHERE home = h.home), (SELECT max(name) FROM pets WHERE home <= h.home) FROM homes h
SELECT home, (SELECT name FROM pets WHERE home = h.home ORDER BY kilos DESC LIMIT 1 OFFSET 1) FROM homes h
SELECT home, (SELECT sum(n) FROM (SELECT count(*) n FROM pets WHERE home = h.home UNION ALL SELECT count(*) FROM pets WHERE id * 10 > h.home)) FROM homes h
SELECT home, (SELECT count(DISTINCT kind) FROM pets p LEFT JOIN range(3) r ON r.id = p.id WHERE p.home = h.home OR r.id * 10 = h.home) FROM homes h
SELECT id FROM pets p WHERE EXISTS (SELECT 1 FROM pets WHERE kind = p.kind AND id <> p.id AND home IN (SELECT home FROM homes))
SELECT id FROM pets WHERE home NOT IN (SELECT home FROM homes)
SELECT id FROM pets p WHERE NOT (id > 5 OR home IN (SELECT home FROM homes WHERE town = 'Oslo'))
SELECT id FROM pets p WHERE kilos NOT IN (SELECT kilos FROM pets WHERE kind = p.kind AND id > p.id)
SELECT id FROM pets WHERE (home, id) NOT IN (SELECT home, size(floors) FROM homes WHERE home < 40)
SELECT kind FROM pets p GROUP BY kind HAVING EXISTS (SELECT 1 FROM homes WHERE home = max(p.home))
SELECT kind, sum((SELECT max(home) FROM homes)) FROM pets GROUP BY kind HAVING count(*) < (SELECT count(town) FROM homes)
SELECT id, town FROM pets p LEFT JOIN homes h ON p.home = h.home AND town IN (SELECT min(town) FROM homes)
SELECT id FROM pets ORDER BY id LIMIT (SELECT 1)
SELECT town, t.* FROM homes h LEFT JOIN LATERAL (SELECT kind, sum(kilos), 7 FROM pets WHERE home = h.home GROUP BY kind) t
SELECT town, t.* FROM homes h, LATERAL (SELECT count(*) n FROM pets WHERE home > h.home) t WHERE n > 0
SELECT (SELECT name FROM pets WHERE home = h.home) FROM homes h
WITH a AS (SELECT kind, count(*) n FROM pets GROUP BY 1), b AS (SELECT * FROM a WHERE n > 1) SELECT * FROM a JOIN b ON a.n < b.n WHERE a.n = (SELECT min(n) FROM a)
WITH RECURSIVE f(n, a, b) AS (SELECT 1, 0L, 1L UNION ALL SELECT n + 1, b, a + b FROM f WHERE n < 50) SELECT max(a), count(*) FROM f
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT * FROM t LIMIT 4
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 100) SELECT count(*) FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 99) SELECT count(*) FROM t
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT id + 1 FROM t JOIN pets ON id = n WHERE n NOT IN (SELECT home FROM homes WHERE home > 0)) SELECT a.n FROM t a JOIN t b ON a.n = b.n * 2
SELECT kind FROM pets EXCEPT ALL SELECT 'cat' INTERSECT SELECT kind FROM pets UNION ALL (SELECT town FROM homes ORDER BY 1 LIMIT 1)
SELECT kilos FROM pets INTERSECT ALL SELECT kilos FROM pets WHERE id > 1
SELECT id, rank() OVER w, sum(id) OVER (v) FROM pets WINDOW w AS (PARTITION BY kind ORDER BY kilos), v AS w
SELECT id, rank() OVER (ORDER BY kilos, id) FROM pets ORDER BY rank() OVER (ORDER BY kilos, id) DESC
FROM pets |> WHERE home IS NOT NULL |> EXTEND id * 2 AS d |> AGGREGATE sum(d) s GROUP BY kind |> WHERE s > 7 |> SELECT s
FROM pets |> SELECT id |> WHERE kind = 'cat'
SELECT name LIKE ANY ('R%', '_i%'), name NOT LIKE ALL ('%x', '%m'), id NOT BETWEEN 2 AND 3, (id > 2) IS NOT TRUE FROM pets
SELECT id year, id AS from, kind left, `id` `a``b` FROM pets WHERE id = 1
SELECT id, FROM pets
SELECT id FROM pets WHERE id IN (SELECT id, kind FROM pets)
SELECT sum(id) s, max(s) FROM pets
SELECT IDENTIFIER('p.' || 'id') FROM IDENTIFIER('pets') p WHERE id = 1
SELECT IDENTIFIER('id FROM pets --') FROM pets
SELECT INTERVAL -1 DAY '2' HOUR, INTERVAL '1 02:03' DAY TO MINUTE, -128Y, 1e3BD, X'F', DATE '2024-2-29' + 1
CREATE TEMP VIEW cats AS SELECT id FROM pets WHERE kind = 'cat'
CREATE OR REPLACE TEMP VIEW pets AS SELECT * FROM cats
CREATE OR REPLACE TEMP VIEW pets AS SELECT 9 id, 'cat' kind
TABLE cats
SELECT try_add(x, 1), try_divide(x, 2), try_mod(x, 2.5), try_subtract(7, x), try_to_timestamp(1e9D) FROM VALUES ('a'), ('4') t(x)
SELECT true AND CAST(n AS BOOLEAN), false OR CAST(n AS BOOLEAN) FROM VALUES (0), (1) t(n)
