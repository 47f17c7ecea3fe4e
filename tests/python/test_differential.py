"""A quick run of the differential tester against ourselves."""

from compare import Tester as Differential


def test_every_route_gives_the_same_answer(server, tmp_path):
    tester = Differential(server.connect, 1, tmp_path)
    found = list(tester.run(600))
    assert not found, "\n".join(found)
    assert tester.counts["rows"] > 400
