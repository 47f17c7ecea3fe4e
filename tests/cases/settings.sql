SET a.b=/tmp/x y -- z
SET a.b
SET a.b = 'q' ;
SET a.b = it's
SET a.b = x /* c */ y
SET a.b = x /* open
SET a.b=
SET a.b = a;b
SET a.b = a;;
SET a.b = `x;y`
SET `k 1` = v w
SET `k 1`
SET `k 1` = `v`
SET k:1 = 2
SET k-1 = 2
SET a b
SET = 1
/* c */ SET /* d */ a.b = 1
SET a.b -- c
SET nokey
SET spark.sql.ansi.enabled
SET spark.sql.shuffle.partitions=x
SET spark.sql.ansi.enabled = maybe
SET mapred.reduce.tasks=3
SET my.password=hi
SET my.password
SET hivevar:n=3
SELECT '${n}', '${hivevar:n}'
SET TIME ZONE 'Asia/Tokyo'
SET TIME ZONE LOCAL
SET TIME ZONE INTERVAL '-08:30' HOUR TO MINUTE
SET TIME ZONE INTERVAL 1 HOUR 2 SECONDS
SET TIME ZONE INTERVAL 0 HOURS
SET TIME ZONE INTERVAL 19 HOURS
SET TIME ZONE INTERVAL 1 MONTH
SET TIME ZONE 'nope'
SET TIME ZONE nope
SET TIME ZONE
SET ROLE x
RESET a.b
RESET `k 1`;
RESET a b
RESET nokey
SET a.b
RESET
SET a.c
SET a.b = /data/*.csv
SET x.url = jdbc:password=1
SET x.token = 1
SET x.token
SET x.url
