# Install what is missing, and leave the platform's JAX, TensorFlow, Keras and NumPy as they are.
import os
import subprocess
import sys
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = ""  # of molxlate: a git URL, a wheel or a checkout. Not needed on Kaggle or in a checkout


def pip_install(*arguments):
    kept = ("jax", "keras", "ml_dtypes", "ml-dtypes", "numpy", "protobuf", "tensorflow")
    names = {str(found.name) for found in metadata.distributions()}
    pins = [f"{name}=={metadata.version(name)}" for name in names if name.lower().startswith(kept)]
    with TemporaryDirectory() as folder:
        Path(folder, "pins").write_text("\n".join(pins))
        command = [sys.executable, "-m", "pip", "install", "-qc", Path(folder, "pins"), *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"pip could not add what is missing:\n{done.stderr}")
    invalidate_caches()


def check_python(bundle):
    tags = {wheel.name.split("-")[-2] for wheel in bundle.glob("*-cp3*-cp3*-*.whl")}
    bundled, running = sorted(f"3.{tag[3:]}" for tag in tags), "{}.{}".format(*sys.version_info)
    if bundled and running not in bundled:
        raise RuntimeError(
            f"This is Python {running}, but the bundle has wheels for {' and '.join(bundled)}: "
            "turn the internet on and set SOURCE above to the bundle's molxlate wheel, or build "
            f"the bundle again with a kaggle/preinstalled-{running}.txt"
        )


def set_up(source):
    tensorflow, jax = find_spec("tensorflow"), find_spec("jax")
    more = ["huggingface_hub", "safetensors", *(["tf2onnx"] if tensorflow else [])]
    more = [name for name in more if not find_spec(name)]
    rest = ["molxlate_utils", "rdkit", "indigo", "pandas", "matplotlib", "yaml", "tensorboard"]
    if more or not all(map(find_spec, [*rest, "keras", "jax" if jax else "tensorflow"])):
        inputs = Path(os.environ.get("MOLXLATE_KAGGLE_ROOT") or "/kaggle", "input")
        found = [*inputs.glob("*/molxlate-*.whl"), *inputs.glob("datasets/*/*/molxlate-*.whl")]
        if found and not source:
            check_python(found[0].parent)
            more += ["--no-index", "--find-links", found[0].parent]
        above = [Path.cwd(), *Path.cwd().parents]
        found += [folder for folder in above if (folder / "kaggle/setup_cell.py").exists()]
        source = str(source or next(iter(found), ""))
        if not source and not any(metadata.distributions(name="molxlate")):
            raise RuntimeError("Set SOURCE above or, on Kaggle, attach the molxlate-bundle dataset")
        if source and "://" not in source:
            source = Path(source).expanduser().resolve(strict=True).as_uri()
        elif source and not source.startswith("git+") and not source.endswith(".whl"):
            source = f"git+{source}"
        backend = ",jax" if jax else "" if tensorflow else ",train,efficientnet"
        pip_install(f"molxlate[notebooks{backend}]" + (source and f" @ {source}"), *more)
    if not find_spec("keras_hub"):  # it asks for TensorFlow, and before 0.32 cannot do without
        pip_install("regex", "sentencepiece", "tokenizers")
        pip_install("--no-deps", "keras-hub==0.32.*")


set_up(SOURCE)
