"""No name in tests/released/interface.toml goes away. New ones are allowed."""

import builtins
import ctypes
import inspect
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import aetrain as package
import pandas as pd
import pytest
from releases import INTERFACE, RELEASED, copy_inputs, missing, names_in, observe, read

pytestmark = pytest.mark.filterwarnings("ignore::aetrain.Note")

PYTHON = INTERFACE["python"]

# Prints the library's refusal of each setting that it is given.
SET_KEYS = """
import ctypes, sys
library, config, error = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.create_string_buffer(4 + 8192)
assert library.ae_config_create(ctypes.byref(config), error) == 0
for setting in sys.argv[2:]:
    if library.ae_config_set(config, *setting.encode().split(b"="), error):
        print(setting)
"""


@pytest.fixture
def library():
    return Path(os.environ["AETRAIN"]).with_name("libaetrain.so")


@pytest.fixture
def run(tmp_path):
    copy_inputs(RELEASED / "0.1.0", tmp_path)
    return lambda command: observe(os.environ["AETRAIN"], command, tmp_path)


def test_the_library_exports_every_symbol_under_its_soname(library):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    assert not missing(INTERFACE["symbols"], re.findall(r" T (\w+)", symbols))
    assert "[libaetrain.so.0]" in subprocess.check_output(["readelf", "-d", library], text=True)


def test_the_header_keeps_its_values_layouts_and_prototypes():
    include = RELEASED.parents[1] / "include"
    command = [*os.environ.get("CC", "cc").split(), "-std=c11", "-fsyntax-only", f"-I{include}"]
    done = subprocess.run([*command, RELEASED / "header.c"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("usage", INTERFACE["commands"])
def test_a_command_takes_its_flags(aetrain, usage):
    """With flags that it takes, a command gets as far as missing its first operand."""
    name, _, *others = usage.split()
    flags = [flag for flag in INTERFACE["flags"] if flag not in ("-h", "--help", "--version")]
    for flag in flags + INTERFACE["commands"][usage]:
        assert "absent" in aetrain(name, "absent", *others, *flag.split(), code=2).stderr, flag


def test_the_help_has_every_command_and_flag(aetrain):
    """A flag that has grown longer is still taken as an abbreviation, and shows only here."""
    text = aetrain("--help").stdout
    commands = [usage.split()[0] for usage in INTERFACE["commands"]]
    flags = [flag.split()[0] for own in (INTERFACE["flags"], *INTERFACE["commands"].values()) for flag in own]
    assert not missing(commands, re.findall(r"^ +aetrain \[?(\w+)", text, re.M))
    assert not missing(flags, re.findall(r"(?:^ +|, )(--?[\w-]+)", text, re.M))
    assert aetrain("-h").stdout == text
    assert re.fullmatch(r"aetrain \d+\.\d+\.\d+\n", aetrain("--version").stdout)


def test_every_key_takes_its_values(library):
    """A process of its own keeps this library apart from the package's, which has the same soname."""
    settings = [f"{key}={value}" for key, values in INTERFACE["keys"].items() for value in values]
    settings += [
        each.replace("pretrain.", "pretrain.1.") for each in settings if each.startswith("pretrain.")
    ]
    wrong = ["data.unknown=1", "data.scale=unknown"]
    refused = subprocess.check_output([sys.executable, "-c", SET_KEYS, library, *settings, *wrong], text=True)
    assert refused.splitlines() == wrong


def test_the_library_names_every_environment_variable(library):
    """Most change only the speed, so their effect is no test."""
    content = library.read_bytes()
    assert [name for name in INTERFACE["environment"] if f"{name}\0".encode() not in content] == []


@pytest.mark.parametrize(("variable", "folder"), [("XDG_CACHE_HOME", "aetrain"), ("HOME", ".cache/aetrain")])
def test_the_cache_is_where_the_environment_says(run, monkeypatch, tmp_path, variable, folder):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path / "chosen"))
    run("init table.csv -o out.ini --set run.memory=1K")
    assert list(Path("chosen", folder, "data").iterdir())


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_is_noticed_unless_aetrain_ranks_is_1(monkeypatch, variable):
    """The package's library has no MPI, and so refuses a launcher that it notices."""
    rank, ranks = ctypes.c_int(), ctypes.c_int()
    join = "ae_ranks_join", ctypes.byref(rank), ctypes.byref(ranks)
    monkeypatch.setenv(variable, "3")
    with pytest.raises(package.BadInputError, match="3 ranks"):
        package._library.call(*join)
    monkeypatch.setenv("AETRAIN_RANKS", "1")
    package._library.call(*join)
    assert (rank.value, ranks.value) == (0, 1)


@pytest.mark.parametrize("command", INTERFACE["results"])
def test_a_result_keeps_its_names(run, command):
    assert not missing(INTERFACE["results"][command], names_in(run(command)["result"]))


def test_a_reports_result_keeps_its_names(run):
    run("train table.ini -o out")
    assert not missing(INTERFACE["other_results"]["report"], names_in(run("report out")["result"]))


@pytest.mark.parametrize("command", INTERFACE["files"])
def test_summaries_and_manifests_keep_their_names(run, command):
    run(command)
    for path, names in INTERFACE["files"][command].items():
        assert not missing(names, names_in(read(Path("out", path))))


@pytest.mark.parametrize("command", INTERFACE["columns"])
def test_a_table_starts_with_its_columns(run, command):
    output, columns = run(command)["output"], INTERFACE["columns"][command]
    table = output["metrics.csv"] if command.startswith("train") else output
    assert table["header"][: len(columns)] == columns


def test_the_package_keeps_its_names():
    assert not missing(PYTHON["names"], vars(package))
    assert missing(PYTHON["names"], package.__all__) in ([], ["__version__"])
    assert all(callable(pkgutil.resolve_name(name)) for name in PYTHON["pickled"])
    for name, bases in PYTHON["bases"].items():
        for base in bases:
            assert issubclass(getattr(package, name), getattr(package, base, None) or getattr(builtins, base))


def parameters_of(function):
    """Those that can be given by position, and all, each as `name` or `name=default`."""
    parameters = inspect.signature(function).parameters.values()
    spelt = {
        each: each.name + ("" if each.default is each.empty else f"={each.default!r}") for each in parameters
    }
    return [spelt[each] for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD], list(
        spelt.values()
    )


@pytest.mark.parametrize("name", PYTHON["methods"])
def test_an_estimator_keeps_its_methods_and_their_parameters(name):
    estimator = getattr(package, name)()
    for method, released in PYTHON["methods"][name].items():
        positional, every = parameters_of(getattr(estimator, method))
        leading = released[: released.index("*")] if "*" in released else released
        assert positional[: len(leading)] == leading, method
        assert set(released) - {"*"} <= set(every), method


@pytest.mark.parametrize("name", PYTHON["fitted"])
def test_a_fitted_estimator_keeps_its_attributes(name):
    fitted = getattr(package, name)(2, epochs=1, device="cpu").fit(pd.read_csv(RELEASED / "0.1.0/bits.csv"))
    assert [each for each in PYTHON["fitted"][name] if not hasattr(fitted, each)] == []


def test_a_fitted_estimators_dictionaries_keep_their_names():
    frame = pd.read_csv(RELEASED / "0.1.0/table.csv").drop(columns="id")
    fitted = package.Autoencoder(2, epochs=1, device="cpu").fit(frame)
    for attribute, names in PYTHON["dictionaries"].items():
        assert not missing(names, names_in(getattr(fitted, attribute)))
