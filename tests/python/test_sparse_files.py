"""Sparse matrices in and out, against the writers and readers of SciPy and scikit-learn."""

import gzip
import json
import struct
import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from aetrain import RBM, Autoencoder, BadInputError, Detector
from sklearn.datasets import dump_svmlight_file
from sklearn.utils import get_tags

RANDOM = np.random.default_rng(4)
COUNTS = RANDOM.poisson(3, (90, 17)) * (RANDOM.random((90, 17)) < 0.25)
COUNTS[5] = 0
CLASSES = (COUNTS[:, 3] > 0).astype(int)


@pytest.fixture(scope="module")
def model():
    settings = {"network.input": "gaussian"}
    return Autoencoder(
        (12, 6), code="relu", pretrain_epochs=0, epochs=3, scale="none", settings=settings
    ).fit(COUNTS)


@pytest.fixture
def encode(aetrain, model):
    model.save("model")

    def run(data, **keys):
        aetrain("encode", "model", data, "-o", "codes.npy", **keys)
        return np.load("codes.npy")

    return run


def same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def with_indices(matrix, element):
    matrix.indices, matrix.indptr = matrix.indices.astype(element), matrix.indptr.astype(element)
    return matrix


def shuffled_halves():
    """Each entry comes twice, in any order."""
    coo = sp.coo_array(COUNTS)
    order = RANDOM.permutation(2 * coo.nnz) % coo.nnz
    return sp.coo_array((coo.data[order] / 2, (coo.row[order], coo.col[order])), COUNTS.shape)


WRITERS = {
    "integer mtx": lambda file: scipy.io.mmwrite(file, sp.csc_array(COUNTS), comment="two\nlines"),
    "real mtx": lambda file: scipy.io.mmwrite(file, shuffled_halves()),
    "dense mtx": lambda file: scipy.io.mmwrite(file, COUNTS),
    "csr": lambda file: sp.save_npz(file, sp.csr_matrix(COUNTS, dtype=np.float32), compressed=False),
    "csc": lambda file: sp.save_npz(file, with_indices(sp.csc_array(COUNTS, dtype=np.uint8), np.int64)),
    "coo": lambda file: sp.save_npz(file, shuffled_halves()),
    "svmlight from 0": lambda file: dump_svmlight_file(COUNTS, CLASSES, file, comment="a note"),
    "svmlight from 1": lambda file: dump_svmlight_file(
        COUNTS, CLASSES, file, zero_based=False, query_id=CLASSES
    ),
    "multilabel": lambda file: dump_svmlight_file(COUNTS, COUNTS[:, :3] > 0, file, multilabel=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_the_codes_of_its_dense_rows(name, encode, model):
    with open("rows", "wb") as file:
        WRITERS[name](file)
    same(encode("rows"), model.transform(COUNTS))


def test_a_symmetric_pattern_is_mirrored(encode, model):
    square = (COUNTS[:17] + COUNTS[:17].T > 0).astype(int)
    scipy.io.mmwrite("rows.mtx", sp.coo_array(square), field="pattern", symmetry="symmetric")
    same(encode("rows.mtx"), model.transform(square))


def test_the_line_that_converts_another_layout_works(aetrain, encode, model):
    sp.save_npz("rows.npz", sp.bsr_array(COUNTS))
    exec(aetrain("encode", "model", "rows.npz", "-o", "codes.npy", code=2).stderr.splitlines()[-1].strip())
    same(encode("rows.npz.csr.npz"), model.transform(COUNTS))


@pytest.mark.parametrize(
    ("name", "element"), [("F16", np.float16), ("BF16", ml_dtypes.bfloat16), ("F32", np.float32)]
)
def test_safetensors_gives_rows(name, element, encode, model):
    rows = (COUNTS / 3).astype(element)
    header = json.dumps(
        {"x": {"dtype": name, "shape": rows.shape, "data_offsets": [0, rows.nbytes]}}
    ).encode()
    Path("rows").write_bytes(struct.pack("<Q", len(header)) + header + rows.tobytes())
    same(encode("rows"), model.transform(rows.astype(float)))


@pytest.mark.parametrize(("ending", "read"), [("mtx", scipy.io.mmread), ("npz", sp.load_npz)])
def test_sparse_outputs_hold_what_dense_ones_do(ending, read, aetrain, encode):
    sp.save_npz("rows.npz", sp.csr_array(COUNTS))
    assert 0 < np.count_nonzero(encode("rows.npz")) < 6 * len(COUNTS)
    for command, data in ("encode", "rows.npz"), ("decode", f"encode.{ending}"), ("reconstruct", "rows.npz"):
        aetrain(command, "model", data, "-o", f"{command}.{ending}")
        aetrain(command, "model", data, "-o", f"{command}.npy")
        sparse, dense = read(f"{command}.{ending}"), np.load(f"{command}.npy")
        assert sparse.nnz == np.count_nonzero(dense)
        np.testing.assert_allclose(sparse.toarray(), dense, rtol=1e-7)
    same(np.load("decode.npy"), np.load("reconstruct.npy"))


def write_tenx(folder, genes):
    """Genes 5 and 9 share a symbol."""
    Path(folder).mkdir()
    with gzip.open(f"{folder}/matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, sp.coo_array(COUNTS[:, genes].T))
    lists = {
        "features": [f"ENSG{gene}\tG{5 if gene == 9 else gene}\tGene Expression" for gene in genes],
        "barcodes": [f"AC{cell}-1" for cell in range(len(COUNTS))],
    }
    for name, lines in lists.items():
        Path(f"{folder}/{name}.tsv.gz").write_bytes(gzip.compress("\n".join([*lines, ""]).encode()))


def test_a_model_of_tenx_takes_later_cells_without_a_key_and_finds_their_genes(aetrain):
    write_tenx("first", range(16))
    write_tenx("later", RANDOM.permutation(17))
    assert "data.transpose" in aetrain("init", "first/matrix.mtx.gz", "-o", "my.ini", code=2).stderr
    found = aetrain("init", "first/matrix.mtx.gz", "-o", "my.ini", data__transpose="yes").stdout
    assert "90 rows, and 16 columns" in found and "G3" not in found
    aetrain("my.ini", "-o", "run", network__masked="no", finetune__epochs=2)
    for folder in "first", "later":
        aetrain("reconstruct", "run", f"{folder}/matrix.mtx.gz", "-o", f"{folder}.csv")
    assert Path("first.csv").read_text() == Path("later.csv").read_text()
    assert pd.read_csv("later.csv").columns[-16:].tolist() == [
        f"{'ENS' * (gene in (5, 9))}G{gene}" for gene in range(16)
    ]


def test_a_matrix_that_fits_only_transposed_names_the_key(aetrain, encode, model):
    scipy.io.mmwrite("rows.mtx", sp.coo_array(COUNTS.T))
    assert "data.transpose = yes" in aetrain("encode", "model", "rows.mtx", "-o", "codes.npy", code=2).stderr
    same(encode("rows.mtx", data__transpose="yes"), model.transform(COUNTS))


@pytest.mark.parametrize("form", [sp.csr_matrix, sp.csc_array, sp.lil_array, lambda _: shuffled_halves()])
def test_an_estimator_takes_any_sparse_form(form, model):
    same(model.transform(form(COUNTS)), model.transform(COUNTS))
    same(model.score_samples(form(COUNTS)), model.score_samples(COUNTS))


def test_an_estimator_takes_many_sparse_rows_and_sparse_codes(model):
    many = np.tile(COUNTS, (50, 1))
    codes = model.transform(with_indices(sp.csr_array(many), np.int64))
    same(codes, model.transform(many))
    same(model.inverse_transform(sp.csr_array(codes[:9])), model.inverse_transform(codes[:9]))


def test_fitting_leaves_a_matrix_sparse_and_unchanged():
    rows = sp.random_array((3000, 4000), density=0.002, format="csr", rng=1)
    rows.data[:] = 1
    rows.indices[:2] = rows.indices[1::-1].copy()
    before = rows.indices.copy()
    tracemalloc.start()
    rbm = RBM(4, epochs=1).fit(rows)
    codes = rbm.transform(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 4000 and np.array_equal(rows.indices, before)
    same(codes[:20], rbm.transform(rows[:20].toarray()))


def test_faulty_matrices_are_refused_and_the_tags_say_who_takes_them(model):
    rows = sp.csr_array(COUNTS, dtype=float)
    rows.data[0] = np.nan
    with pytest.raises(BadInputError, match=r"row 0, .* is NaN"):
        model.transform(rows)
    rows = with_indices(sp.csr_array(COUNTS, dtype=float), np.int64)
    rows.indices[0] = 2**32
    with pytest.raises(BadInputError, match="row 0 of the matrix has column"):
        model.transform(rows)
    assert [get_tags(own).input_tags.sparse for own in (model, RBM(), Detector())] == [True, True, False]
