"""A plugin in C++, written as one in C is."""

import subprocess

import cv2
import numpy as np
import pytest
from abi import output_of

from e2e.command import fovea, write_pipeline
from support import ROOT

SOURCE = """
#include <fovea/plugin.h>

struct tag {
    int32_t kind;
    double score;
};

static const fv_property properties[] = {
    FV_CHOICE(tag, kind, .choices = FV_CHOICES("near", "far"), .help = "Its class"),
    FV_NUMBER(struct tag, score, .max = 1, .initial = 0.25),
};

static fv_status process(fv_node *, void *state, fv_packet *packet)
{
    fv_object *object = fv_packet_add_object(packet, "tagged");
    object->class_id = static_cast<tag *>(state)->kind;
    object->score = static_cast<tag *>(state)->score;
    return FV_OK;
}

FV_PLUGIN(.process = process, .name = "tag", .needs = FV_IMAGE, .makes = FV_OBJECTS,
          .properties = FV_LIST(properties), .state_size = sizeof(tag));
"""


def build(folder, source, standard):
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
    options = [f"-std={standard}", f"-I{ROOT}/core/include", "-shared", "-fPIC", *warnings]
    output = ["-o", folder / "tag.so"]
    output_of("c++", *options, *output, "-xc++", "-", input=source, stderr=subprocess.PIPE)


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_it_runs(tmp_path, standard):
    build(tmp_path, SOURCE, standard)
    cv2.imwrite(str(tmp_path / "in.png"), np.zeros((5, 7), np.uint8))
    steps = [{"decode": {"uri": "in.png"}}, {"tag": {"kind": "far"}}, "write_json"]
    (result,) = fovea("run", write_pipeline(tmp_path, steps, plugins=["./tag.so"])).results
    (found,) = result["objects"]
    assert (found["label"], found["class"], found["score"]) == ("tagged", 1, 0.25)


def test_a_field_of_the_wrong_type_does_not_compile(tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as caught:
        build(tmp_path, SOURCE.replace("double score", "float score"), "c++11")
    assert "static_cast" in caught.value.stderr
