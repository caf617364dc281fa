"""The sample notebook, in a real kernel, with a toy model as the detector."""

import shutil

import nbclient
import nbformat
from setups import PATIENCE, person_finder

from support import ROOT


def test_it_runs_and_shows_pictures(tmp_path, monkeypatch):
    for name in "IPYTHONDIR", "JUPYTER_DATA_DIR", "MPLCONFIGDIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    person_finder(tmp_path)
    # Where it is bundled, it finds the real card beside it first.
    shutil.copy(ROOT / "pipelines" / "pedestrian.pipeline", "pedestrian")
    notebook = nbformat.read(ROOT / "samples" / "python" / "tour.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells), "clear its outputs before committing it"

    nbclient.execute(notebook, timeout=PATIENCE)
    _, one, table, several, pipeline, awaited = (cell.outputs for cell in cells)
    assert "image/jpeg" in one[-1].data
    assert ["image/jpeg" in shown.data for shown in several] == [True] * 3
    assert "<td>person</td>" in table[-1].data["text/html"]
    assert "".join(output.text for output in pipeline).count("[[") == 5
    assert awaited[-1].data["text/plain"].count("person") == 3
