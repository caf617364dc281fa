/* What the engine says of itself, whether or not it was built. */
#ifndef FOVEA_ENGINES_OPENVINO_DESCRIPTION_H
#define FOVEA_ENGINES_OPENVINO_DESCRIPTION_H

#include <fovea/plugin.h>

#define OPENVINO_ENGINE(...)                                                                       \
    FV_ENGINE(.name = "openvino", .title = "OpenVINO",                                             \
              .help = "OpenVINO on the CPU, for ONNX files and its own IR files",                  \
              .suffixes = FV_CHOICES(".xml", ".onnx"), __VA_ARGS__)

#endif
