"""Cosine search, and the precision beside PCA's, against NumPy in double precision."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from releases import FIXTURES

ROWS, QUERIES, K = 300, 80, 7
NAMES = np.array(["ash", "birch", "cedar", "7"])
TYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "U8": "u1"}
FIRST_TENSORS = {"version", "codes", "rows", "starts", "centres", "identifiers"}


def blobs(count, seed):
    """Overlapping classes, away from the origin, whose principal components are well apart."""
    random = np.random.default_rng(seed)
    classes = random.integers(0, len(NAMES), count)
    means = np.random.default_rng(0).normal(size=(len(NAMES), 12))
    return 1 + (means[classes] + random.normal(size=(count, 12))) * 0.8 ** np.arange(12), NAMES[classes]


def write_labels(path, labels):
    Path(path).write_text("".join(f"{label}\n" for label in labels))


@pytest.fixture
def rows():
    rows, labels = blobs(ROWS, 1)
    np.save("rows.npy", rows)
    write_labels("rows.txt", labels)
    return rows, labels


@pytest.fixture
def queries():
    rows, labels = blobs(QUERIES, 2)
    np.save("queries.npy", rows)
    write_labels("queries.txt", labels)
    return rows, labels


@pytest.fixture
def model(train, rows):
    def run(code="linear", data="rows.npy", **keys):
        train(data, network__code=code, pretrain__epochs=0, **{"network__layers": "24, 5", **keys})

    return run


@pytest.fixture
def search(aetrain):
    def run(data, *arguments, index="my.index", k=K, **keys):
        done = aetrain("search", index, data, "-o", "near.csv", "-k", str(k), "--json", *arguments, **keys)
        return json.loads(done.stdout), pd.read_csv("near.csv")

    return run


def read_file(path):
    content = Path(path).read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    return json.loads(content[8:start]), content[start:]


def load_file(path):
    header, data = read_file(path)
    return {
        name: np.frombuffer(data[slice(*at["data_offsets"])], TYPES[at["dtype"]]).reshape(at["shape"])
        for name, at in header.items()
        if name != "__metadata__"
    }


def scaled(rows):
    tensors = load_file("run/model.safetensors")
    return (rows - tensors["input.offset"]) * tensors["input.scale"]


def encode(rows, code="linear"):
    tensors = load_file("run/model.safetensors")
    hidden = 1 / (1 + np.exp(-(scaled(rows) @ tensors["layers.0.weight"].T + tensors["layers.0.bias"])))
    net = hidden @ tensors["layers.1.weight"].T + tensors["layers.1.bias"]
    return {"linear": net, "relu": np.maximum(net, 0), "binary": net > 0}[code]


def project(rows, indexed, components=5):
    mean = scaled(indexed).mean(0)
    return (scaled(rows) - mean) @ np.linalg.svd(scaled(indexed) - mean, full_matrices=False)[2][
        :components
    ].T


def distances(asked, codes, metric, centred=True):
    if metric == "hamming":
        return ((asked[:, None] > 0) != (codes > 0)).sum(2).astype(float)
    if metric == "euclidean":
        return np.linalg.norm(asked[:, None] - codes, axis=2)
    asked, codes = (part - centred * codes.mean(0) for part in (asked, codes))
    lengths = np.outer(np.linalg.norm(asked, axis=1), np.linalg.norm(codes, axis=1))
    return 1 - asked @ codes.T / np.where(lengths > 0, lengths, 1)


def nearest(apart, without_self=False):
    apart = apart + np.diag(np.full(len(apart), np.inf)) if without_self else apart
    return np.argsort(apart, axis=1, kind="stable")[:, :K]


def precision(found, asked, labels):
    counted = (asked != "NA")[:, None] & (labels[found] != "NA")
    return (labels[found] == asked[:, None])[counted].mean()


def assert_nearest(near, apart):
    np.testing.assert_allclose(near.distance, apart[near["query"], near.row], rtol=1e-3, atol=1e-6)
    least = np.sort(apart, axis=1)[:, : near["rank"].max() + 1]
    np.testing.assert_allclose(near.distance, least.ravel(), rtol=1e-3, atol=1e-6)


def index_tensors(path="my.index"):
    return {name[6:]: tensor for name, tensor in load_file(path).items() if name.startswith("index.")}


def rewrite(path, changes):
    """Without the checksum, as the manual says of edited models. None removes a tensor."""
    header, data = {"__metadata__": read_file(path)[0]["__metadata__"]}, b""
    del header["__metadata__"]["crc32"]
    for name, tensor in {**load_file(path), **changes}.items():
        if tensor is not None:
            kind = next(kind for kind in TYPES if tensor.dtype == TYPES[kind])
            header[name] = {
                "dtype": kind,
                "shape": tensor.shape,
                "data_offsets": [len(data), len(data) + tensor.nbytes],
            }
            data += tensor.tobytes()
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + data)


@pytest.mark.parametrize("code", ["linear", "relu"])
def test_cosine_centres_all_codes_but_rectified_ones(aetrain, model, search, rows, queries, code):
    model(code)
    aetrain("index", "run", "rows.npy", "-o", "my.index", "--metric", "cosine")
    result, near = search("queries.npy", "--exact")
    assert result["metric"] == "cosine" and result["precision"] is None
    assert_nearest(near, distances(encode(queries[0], code), encode(rows[0], code), "cosine", code != "relu"))
    assert index_tensors()["version"] == 2
    _, probed = search("queries.npy", apply__probes=5)
    assert (probed.row == near.row).mean() > 0.9


def test_a_code_of_zeros_is_at_right_angles_to_all(aetrain, model, search, rows, queries):
    model("relu")
    bias = load_file("run/model.safetensors")["layers.1.bias"]
    rewrite(
        "run/model.safetensors", {"layers.1.bias": bias - np.quantile(encode(rows[0]), 0.85, 0).astype("f")}
    )
    asked, codes = encode(queries[0], "relu"), encode(rows[0], "relu")
    assert 0.1 < asked.any(1).mean() < 0.9 and 0.1 < codes.any(1).mean() < 0.9
    aetrain("index", "run", "rows.npy", "-o", "my.index", "--metric", "cosine")
    assert_nearest(search("queries.npy", "--exact", k=100)[1], distances(asked, codes, "cosine", False))


@pytest.mark.parametrize(("stored", "asked"), [("cosine", "euclidean"), ("euclidean", "cosine")])
def test_search_refuses_another_metric_than_the_stored_one(aetrain, model, search, stored, asked):
    model()
    aetrain("index", "run", "rows.npy", "-o", "my.index", "--metric", stored)
    refusal = aetrain("search", "my.index", "rows.npy", "-o", "near.csv", "--metric", asked, code=2).stderr
    assert f"by {stored} distance" in refusal and f"index --metric {asked}" in refusal
    assert not Path("near.csv").exists()
    assert search("rows.npy", "--metric", stored)[0]["metric"] == stored


def test_binary_codes_keep_hamming_distance_and_the_first_format(aetrain, model, search):
    model("binary")
    aetrain("index", "run", "rows.npy", "-o", "plain.index")
    assert "Hamming" in aetrain("index", "run", "rows.npy", "-o", "my.index", "--metric", "cosine").stderr
    assert Path("my.index").read_bytes() == Path("plain.index").read_bytes()
    assert set(index_tensors()) == FIRST_TENSORS and index_tensors()["version"] == 1
    assert search("rows.npy", "--metric", "cosine")[0]["metric"] == "hamming"


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "hamming"])
def test_both_precisions_are_those_of_the_reference(aetrain, model, search, rows, queries, metric, own):
    code = "binary" if metric == "hamming" else "linear"
    model(code)
    flags = ["--metric", "cosine"] if metric == "cosine" else []
    aetrain("index", "run", "rows.npy", "-o", "my.index", "--labels", "rows.txt", *flags)
    assert index_tensors()["version"] == 1 + (metric == "cosine")
    name, (asked, truth), (indexed, labels) = "rows" if own else "queries", rows if own else queries, rows
    result, near = search(f"{name}.npy", "--exact", "--labels", f"{name}.txt")
    apart = distances(encode(asked, code), encode(indexed, code), metric)
    assert_nearest(near, apart)
    baseline = distances(project(asked, indexed), project(indexed, indexed), metric)
    assert result["precision"] == pytest.approx(precision(nearest(apart, own), truth, labels), abs=1e-3)
    assert result["pca_precision"] == pytest.approx(
        precision(nearest(baseline, own), truth, labels), abs=1e-3
    )
    assert abs(result["precision"] - result["pca_precision"]) > 2e-3
    assert (result["labelled"], result["same_rows"]) == (len(asked), own)


def test_pca_is_searched_with_the_same_probes(aetrain, model, search, rows, queries):
    model()
    aetrain("index", "run", "rows.npy", "-o", "my.index", "--labels", "rows.txt")
    kept = index_tensors()
    asked = project(queries[0], rows[0])
    apart = distances(asked, project(rows[0], rows[0]), "euclidean")
    turned = scaled(queries[0]) @ kept["pca.weight"].T + kept["pca.bias"]
    np.testing.assert_allclose(abs(turned), abs(asked), atol=1e-3)
    for query, home in enumerate(distances(turned, kept["pca.centres"][:, :5], "euclidean").argmin(1)):
        members = kept["pca.rows"][slice(*kept["pca.starts"][home : home + 2])]
        apart[query, members] -= 1000 * (len(members) >= K)
    result, _ = search("queries.npy", "--labels", "queries.txt", apply__probes=1)
    assert result["pca_precision"] == pytest.approx(precision(nearest(apart), queries[1], rows[1]))


def test_labels_change_no_neighbour(aetrain, model, search):
    """Not even where a query's bins hold k rows, and so lack the one that replaces it in the precision."""
    model()
    aetrain("index", "run", "rows.npy", "-o", "plain.index")
    aetrain("index", "run", "rows.npy", "-o", "my.index", "--labels", "rows.txt")
    for k in [int(np.sort(np.diff(index_tensors()["starts"]))[9]), ROWS]:
        result, near = search("rows.npy", "--labels", "rows.txt", k=k, apply__probes=1)
        assert result["same_rows"] and 0.2 < result["precision"] < 1
        assert near.equals(search("rows.npy", index="plain.index", k=k, apply__probes=1)[1])


def test_the_same_rows_are_known_by_their_values(aetrain, model, search, rows):
    model()
    aetrain("index", "run", "rows.npy", "-o", "my.index", "--labels", "rows.txt")
    np.savetxt("rows.csv", rows[0], delimiter=",")
    said = aetrain("search", "my.index", "rows.csv", "-o", "near.csv", "--labels", "rows.txt").stdout
    result, _ = search("rows.npy", "--labels", "rows.txt", k=10)
    assert f"precision at 10: {result['precision']:.4f} (PCA: {result['pca_precision']:.4f})" in said
    assert "none counts as its own neighbour" in said
    np.save("reversed.npy", rows[0][::-1])
    write_labels("reversed.txt", rows[1][::-1])
    result, _ = search("reversed.npy", "--labels", "reversed.txt", k=1)
    assert not result["same_rows"] and result["precision"] == 1


def test_a_label_column_matches_as_classes_do_and_gaps_do_not_count(aetrain, model, search, rows, queries):
    labels = np.where(np.arange(ROWS) % 5 == 0, "NA", rows[1])
    truth = np.where(np.arange(QUERIES) % 4 == 0, "NA", queries[1])
    truth[1:4] = "oak"
    spelt = pd.Series(truth).str.upper().replace("7", "7.0")
    pd.DataFrame(rows[0]).add_prefix("x").assign(tree=labels).to_csv("rows.csv", index=False)
    pd.DataFrame(queries[0]).add_prefix("x").assign(tree=spelt).to_csv("queries.csv", index=False)
    model(data="rows.csv", data__label="tree")
    assert "labels of 240 rows" in aetrain("index", "run", "rows.csv", "-o", "my.index").stdout
    result, near = search("queries.csv")
    assert result["labelled"] == 60 and result["pca_precision"] > 0
    assert result["precision"] == pytest.approx(precision(near.row.to_numpy().reshape(-1, K), truth, labels))
    assert "3 of the 80 queries" in aetrain("search", "my.index", "queries.csv", "-o", "near.csv").stderr
    pd.read_csv("queries.csv").drop(columns="tree").to_csv("bare.csv", index=False)
    assert search("bare.csv")[0]["precision"] is None


def test_a_large_index_gets_a_pca_only_if_its_labels_are_named(aetrain, model, search):
    """Its labels are also more than a classifier could have, and its PCA comes from a sample."""
    values = blobs(100_001, 3)[0].round(2)
    table = pd.DataFrame(values).add_prefix("x").assign(tree=np.arange(len(values)) % 5000)
    table.to_csv("large.csv", index=False)
    table[:ROWS].to_csv("small.csv", index=False)
    model(data="small.csv", data__label="tree")
    assert "but no PCA" in aetrain("index", "run", "large.csv", "-o", "my.index").stderr
    assert set(index_tensors()) == FIRST_TENSORS | {"labels", "label_names", "fingerprint"}
    result, _ = search("small.csv", k=1)
    assert (result["precision"], result["pca_precision"]) == (1, None)
    aetrain("index", "run", "large.csv", "-o", "my.index", data__label="tree")
    variance = (scaled(values) @ index_tensors()["pca.weight"].T).var(0).sum()
    assert variance == pytest.approx(project(values, values).var(0).sum(), rel=0.01)


def test_labels_that_cannot_be_used_are_refused(aetrain, model, queries):
    model()
    aetrain("index", "run", "rows.npy", "-o", "my.index")
    done = aetrain("search", "my.index", "rows.npy", "-o", "near.csv", "--labels", "rows.txt", code=2)
    assert "my.index has no labels" in done.stderr
    done = aetrain("index", "run", "rows.npy", "-o", "my.index", "--labels", "queries.txt", code=2)
    assert "80" in done.stderr and "300" in done.stderr
    done = aetrain("index", "run", "rows.npy", "-o", "rows.txt", "--labels", "rows.txt", code=2)
    assert "is an input" in done.stderr


SECOND = FIXTURES / "version-2" / "index.safetensors"


def test_a_version_2_index_gives_what_its_tensors_say(search):
    kept = index_tensors(SECOND)
    assert (kept["version"], kept["metric"]) == (2, 1)
    result, near = search(
        str(FIXTURES / "flowers.csv"),
        "--labels",
        str(SECOND.with_name("flowers.txt")),
        index=str(SECOND),
        k=2,
    )
    assert result["same_rows"]
    for prefix, figure in [("", "precision"), ("pca.", "pca_precision")]:
        codes = kept[f"{prefix}codes"][np.argsort(kept[f"{prefix}rows"])].astype(float)
        apart = distances(codes, codes, "cosine", centred=False)
        alike = kept["labels"][nearest(apart, without_self=True)[:, :2]] == kept["labels"][:, None]
        assert result[figure] == pytest.approx(alike.mean())
        if not prefix:
            assert_nearest(near, apart)


@pytest.mark.parametrize(
    ("name", "tensor", "complaint"),
    [
        ("version", np.int32([3]), "upgrade aetrain"),
        ("metric", np.int32([2]), "is damaged"),
        ("metric", None, "is damaged"),
        ("mean", np.float32([0]), "is damaged"),
        ("labels", np.int32([0]), "is damaged"),
        ("label_names", np.uint8([97]), "is damaged"),
        ("fingerprint", None, "is damaged"),
        ("pca.weight", np.float32([[1]]), "is damaged"),
        ("pca.bias", None, "is damaged"),
        ("pca.rows", np.int32([6] * 6), "is damaged"),
    ],
)
def test_a_damaged_or_newer_index_is_refused(aetrain, name, tensor, complaint):
    rewrite(shutil.copy(SECOND, "my.index"), {f"index.{name}": tensor})
    assert (
        complaint
        in aetrain("search", "my.index", str(FIXTURES / "flowers.csv"), "-o", "o.csv", code=2).stderr
    )
