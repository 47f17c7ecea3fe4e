"""Random queries over the table `{t}`. Every relation has the int columns a, b and c, and no step can fail."""

import itertools


class Queries:
    def __init__(self, rng):
        self.rng = rng
        self.numbers = itertools.count()

    def pick(self, *choices):
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def value(self, tables):
        def column():
            return f"{self.rng.choice(tables)}.{self.pick(*'abc')}"

        return self.pick(
            *[column] * 6,
            lambda: f"({column()} + {self.pick(1, column)})",
            lambda: f"coalesce({column()}, {self.pick(2, column)})",
            lambda: f"CASE WHEN {self.test(tables)} THEN {column()} ELSE {self.pick(3, 'NULL')} END",
            lambda: f"({column()} % 3)",
        )

    def test(self, tables):
        def comparison():
            operator = self.pick("=", "=", "<", ">=", "<>", "<=>")
            return f"{self.value(tables)} {operator} {self.pick(1, 2, 4, lambda: self.value(tables))}"

        return self.pick(
            *[comparison] * 5,
            lambda: f"{self.value(tables)} IS {self.pick('', 'NOT ')}NULL",
            lambda: f"{self.value(tables)} {self.pick('', 'NOT ')}IN (1, 3, {self.pick(5, 'NULL')})",
            lambda: f"({comparison()} {self.pick('AND', 'OR')} {comparison()})",
            lambda: "({0} AND {1} OR {0} AND {2})".format(comparison(), comparison(), comparison()),
            lambda: f"NOT ({comparison()})",
        )

    def values(self, tables):
        return ", ".join(f"{self.value(tables)} AS {name}" for name in "abc")

    def total(self, table):
        function = self.pick("count({})", "count(*)", "min({})", "max({})", "count(DISTINCT {})", "sum({})")
        return function.format(self.value([table]))

    def table(self, depth):
        """A relation under a new name, and that name."""
        name = f"t{next(self.numbers)}"
        return f"({self.relation(depth)}) {name}", name

    def subquery_test(self, outer, depth):
        source, inner = self.table(depth)
        link = f"{inner}.{self.pick(*'abc')} {self.pick('=', '=', '=', '<', '<=>')} {outer}.{self.pick(*'abc')}"
        test = self.test(self.pick([inner], [inner], [inner, outer]))
        body = f"FROM {source} WHERE {self.pick(link, link, 'true')} AND {test}"
        negation = self.pick("", "NOT ")
        return self.pick(
            f"{negation}EXISTS (SELECT 1 {body})",
            f"{self.value([outer])} {negation}IN (SELECT {self.value([inner])} {body})",
            f"{self.value([outer])} {negation}IN (SELECT {self.total(inner)} {body} GROUP BY {inner}.a)",
            f"{self.value([outer])} {self.pick('<', '=', '>=')} (SELECT {self.total(inner)} {body})",
            f"{outer}.a = (SELECT {inner}.b {body} ORDER BY {inner}.b DESC LIMIT 1)",
        )

    def join(self, depth):
        text, first = self.table(depth)
        tables = [first]
        for _ in range(self.pick(1, 1, 2, 3)):
            source, name = self.table(0 if len(tables) > 1 else depth)
            kind = self.pick("", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
            key = f"{self.value(tables)} {self.pick('=', '=', '<=>')} {name}.{self.pick(*'abc')}"
            text += f" {kind} JOIN {source} ON {key} AND {self.pick('true', self.test([*tables, name]))}"
            tables += [] if kind in ("SEMI", "ANTI") else [name]
        return f"SELECT DISTINCT {self.values(tables)} FROM {text} WHERE {self.pick('true', self.test(tables))}"

    def step(self, depth):
        source, t = self.table(depth)
        inner, i = self.table(0)
        keys = self.pick("{0}.a, {0}.b", "ROLLUP ({0}.a, {0}.b)", "CUBE ({0}.a, {0}.b)").format(t)
        function = self.pick("rank()", "dense_rank()", f"count({t}.c)", f"max({t}.c)", f"int(sum({t}.c)")
        frame = "" if "rank" in function else self.pick("", "RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING")
        window = f"{function} OVER (PARTITION BY {t}.a ORDER BY {t}.b {frame}){')' if 'int(' in function[:4] else ''}"
        lateral = f"SELECT {self.pick(f'{i}.c', self.total(i))} AS x FROM {inner} WHERE {i}.a = {t}.b"
        return self.pick(
            f"SELECT {self.values([t])} FROM {source} WHERE {self.test([t])}",
            lambda: f"SELECT * FROM {source} WHERE {self.subquery_test(t, depth)}",
            lambda: (
                f"SELECT * FROM {source} WHERE {self.test([t])} {self.pick('AND', 'OR')} {self.subquery_test(t, 0)}"
            ),
            f"SELECT {t}.a, {t}.b, int({self.total(t)}) AS c FROM {source} GROUP BY {keys}",
            f"SELECT {t}.a, {t}.b, {window} AS c FROM {source}",
            f"SELECT * FROM {source} ORDER BY c DESC, a, b LIMIT {self.pick(1, 5, 20)} OFFSET {self.pick(0, 2)}",
            f"SELECT a, b, x AS c FROM {source} LATERAL VIEW {self.pick('', 'OUTER')} "
            "explode(array_compact(array(a, c))) e AS x",
            f"SELECT {t}.a, {t}.b, int(x) AS c FROM {source} {self.pick('', 'LEFT')} JOIN LATERAL ({lateral})",
            f"WITH w AS (SELECT a, max(b) b, min(c) c FROM {source} GROUP BY a) SELECT x.a, y.b, y.c FROM w x "
            f"{self.pick('', 'LEFT')} JOIN w y ON x.b = y.a WHERE {self.test(['x'])} AND {self.test(['x', 'y'])}",
        )

    def relation(self, depth):
        if depth == 0:
            columns = self.rng.sample(["k", "m", "n", "id % 7"], 3)
            return "SELECT {} AS a, {} AS b, {} AS c FROM {{t}} WHERE id % {} = 1".format(
                *columns, self.pick(2, 3, 5, 11)
            )
        operator = self.pick("UNION ALL", "UNION", "EXCEPT", "INTERSECT", "EXCEPT ALL", "INTERSECT ALL")
        return self.pick(
            *[lambda: self.step(depth - 1)] * 4,
            *[lambda: self.join(depth - 1)] * 2,
            lambda: f"({self.relation(depth - 1)}) {operator} ({self.relation(depth - 1)})",
        )
