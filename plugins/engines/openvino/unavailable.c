#include "engines/openvino/description.h"

OPENVINO_ENGINE(.unavailable = "this Fovea was built without it; build it with FOVEA_OPENVINO=ON");
