import pytest
from abi import output_of

from e2e.conftest import isolated_cache
from support import BUILD

__all__ = ["isolated_cache"]


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")
