import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import harness
from files import feature_rows, triples
from harness_datasets.file import File
from harness_datasets.movielens import MovieLens
from samples import real_data

RUNTIME = harness.Runtime()


def test_100k_has_the_published_folds_and_attributes():
    folder = real_data("ml-100k")
    data = MovieLens(size="100k").load(RUNTIME)
    assert len(data.given) == 5
    for number, fold in enumerate(data.given, 1):
        lines = map(str.split, (folder / f"u{number}.test").read_text().splitlines())
        assert sorted(triples(data.ratings.take(fold.test))) == sorted(
            (u, i, float(r)) for u, i, r, _ in lines
        )
        assert (fold.train != fold.test).all()
    catalog = data.ratings.catalog
    user = feature_rows(catalog.user_features)[list(catalog.user_ids).index("1")]
    film = feature_rows(catalog.item_features)[list(catalog.item_ids).index("1")]
    assert set(user) == {"age=18", "gender=M", "occupation=technician", "region=8"}
    assert set(film) == {"genre=Animation", "genre=Children's", "genre=Comedy", "year=1995"}


def test_latest_small_is_the_same_as_its_file():
    path = real_data("ml-latest-small/ratings.csv")
    data = MovieLens(size="latest-small", attributes=False).load(RUNTIME)
    assert triples(data) == triples(File(path=path).load(RUNTIME))
    assert (data.ratings.scale, data.ratings.catalog.item_features) == ((0.5, 5), None)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback, with made-up releases in `tmp_path`."""
    monkeypatch.delenv("HARNESS_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def release(folder, size, inside):
    with zipfile.ZipFile(path := folder / f"ml-{size}.zip", "w") as archive:
        archive.writestr(f"{inside}/ratings.dat", "1::7::4::978300760\n2::7::3::978300761\n")
        archive.writestr(f"{inside}/movies.dat", "7::Seven (Again) (1999)::Drama|War\n")
        archive.writestr(f"{inside}/users.dat", "1::F::25::10::48067\n2::M::56::16::70072\n")
    return "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest()


def test_1m_without_times(tmp_path, mirror):
    timeless = MovieLens(size="1m-notime", mirror=mirror.url, checksum=release(tmp_path, "1m", "ml-1m"))
    ratings = timeless.load(RUNTIME).ratings
    assert (list(ratings.values), ratings.times) == ([4, 3], None)


@pytest.mark.parametrize(("size", "inside"), [("1m", "ml-1m"), ("10m", "ml-10M100K")])
def test_a_download_shows_its_terms_and_happens_once(mirror, tmp_path, capsys, size, inside):
    dataset = MovieLens(size=size, mirror=mirror.url, checksum=release(tmp_path, size, inside))
    data = dataset.load(RUNTIME)
    assert triples(data) == [("1", "7", 4), ("2", "7", 3)]
    assert feature_rows(data.ratings.catalog.item_features) == [
        {"genre=Drama": 1, "genre=War": 1, "year=1999": 1}
    ]
    assert "commercial use" in capsys.readouterr().err
    (tmp_path / f"ml-{size}.zip").unlink()
    assert triples(dataset.load(RUNTIME)) == triples(data)


def test_a_wrong_checksum_is_refused_every_time(mirror, tmp_path):
    release(tmp_path, "1m", "ml-1m")
    for _ in range(2):
        with pytest.raises(harness.InputError, match="checksum is not sha256:a6898"):
            MovieLens(size="1m", mirror=mirror.url).load(RUNTIME)


def test_without_a_connection_the_error_says_what_to_put_where(mirror, tmp_path, monkeypatch):
    mirror.shutdown()
    mirror.server_close()
    (root := tmp_path / "data").mkdir()
    monkeypatch.setenv("HARNESS_DATA", str(root))
    dataset = MovieLens(size="1m", mirror=mirror.url, checksum=release(tmp_path, "1m", "ml-1m"))
    with pytest.raises(harness.InputError, match=rf"no connection.*ml-1m\.zip yourself and put it in {root}"):
        dataset.load(RUNTIME)
    (tmp_path / "ml-1m.zip").rename(root / "ml-1m.zip")
    assert "age=56" in feature_rows(dataset.load(RUNTIME).ratings.catalog.user_features)[1]
