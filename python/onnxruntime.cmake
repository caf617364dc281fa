# pip builds in a fresh clone, and ONNX Runtime's own wheel has no headers. So before a wheel is
# configured, this gets ONNX Runtime as ./dev does, but never as root.
set(fetched ${PROJECT_SOURCE_DIR}/build/onnxruntime)
if(NOT FOVEA_ONNXRUNTIME_ROOT AND NOT EXISTS ${fetched}/lib/libonnxruntime.so)
  execute_process(
    COMMAND bash -c [[
      set -eu
      source tools/dev/setup.sh
      if system_has_onnxruntime; then exit; fi
      mkdir -p build
      onnxruntime_from_conda build/onnxruntime || onnxruntime_from_microsoft build/onnxruntime]]
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Cannot get ONNX Runtime. Install micromamba and try again; or name a "
                        "folder with version 1.20 or later and its headers: "
                        "pip install -C cmake.define.FOVEA_ONNXRUNTIME_ROOT=FOLDER ...")
  endif()
endif()
