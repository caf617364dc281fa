# The engines' runtimes. Every build gets the same ones, from their makers' wheels, into build/.
# They are loaded at run time from lib/fovea/NAME/, and are installed there too.
find_program(Python_EXECUTABLE python3 REQUIRED)
set(FOVEA_ONNXRUNTIME_HEADERS
    https://conda.anaconda.org/conda-forge/linux-64/onnxruntime-cpp-1.24.2-hc421db2_0_cpu.conda
    CACHE STRING "The URL of the package with ONNX Runtime's headers, which its wheel lacks")
set(headers_sha256 b7bfb985994f2fd5efec3e513e07f4ee54b5b452db93f9e3c377fbffc4a1561c)

set(onnxruntime_version 1.32.0)
set(onnxruntime_x86_64 99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8)
set(onnxruntime_aarch64 e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054)
set(openvino_version 2026.5.1)
set(openvino_x86_64 e5861b1d6cc8ad199fe47700a5fe30b181d33363c8ad01663ee76f414b558d00)
set(openvino_aarch64 1361d53a3a0c9f1f4b320c0c009cd68cca50ef78267f5577d6f86da7d396a8c3)

# Copies what the globs match.
function(copy_matching folder)
  file(GLOB paths ${ARGN})
  file(COPY ${paths} DESTINATION ${folder})
endfunction()

# Each fills lib/, include/ and licenses/ of `folder`, from a wheel that is unpacked in `scratch`.
function(lay_out_onnxruntime scratch folder)
  set(wheel ${scratch}/onnxruntime)
  copy_matching(${folder}/lib ${wheel}/capi/libonnxruntime_providers_shared.so)
  file(RENAME ${wheel}/capi/libonnxruntime.so.${onnxruntime_version}
       ${folder}/lib/libonnxruntime.so.1)
  copy_matching(${folder}/licenses ${wheel}/LICENSE ${wheel}/ThirdPartyNotices.txt)

  file(DOWNLOAD ${FOVEA_ONNXRUNTIME_HEADERS} ${scratch}/headers.zip TLS_VERIFY ON
       INACTIVITY_TIMEOUT 120 STATUS outcome)
  file(SHA256 ${scratch}/headers.zip found)
  if(NOT found STREQUAL headers_sha256)
    message(FATAL_ERROR "Cannot get ONNX Runtime's headers: ${FOVEA_ONNXRUNTIME_HEADERS} did not "
                        "give the file with SHA-256 ${headers_sha256} (${outcome}). "
                        "-DFOVEA_ONNXRUNTIME_HEADERS=URL names a copy, which may be a file:// URL.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${scratch}/headers.zip DESTINATION ${scratch})
  file(GLOB contents ${scratch}/pkg-*.tar.zst)
  file(ARCHIVE_EXTRACT INPUT ${contents} DESTINATION ${folder}
       PATTERNS include/onnxruntime/core/session/*)
endfunction()

# Only what runs ONNX and IR files on a CPU.
function(lay_out_openvino scratch folder)
  set(parts openvino.so openvino_c.so openvino_*_cpu_plugin openvino_ir_ openvino_onnx_ tbb hwloc)
  list(TRANSFORM parts REPLACE ".+" "${scratch}/openvino/libs/lib\\0*")
  copy_matching(${folder}/lib ${parts})
  copy_matching(${folder}/include/openvino ${scratch}/openvino/include/openvino/c)
  copy_matching(${folder}/licenses ${scratch}/*.dist-info/licenses/*)
endfunction()

# Replaces build/NAME, unless that is from the pinned wheel.
function(fetch_runtime name folder)
  set(machine ${CMAKE_SYSTEM_PROCESSOR})
  if(NOT ${name}_${machine})
    message(FATAL_ERROR "There is no ${name} for ${machine}; Fovea builds for x86_64 and aarch64")
  endif()
  set(pin "${name}==${${name}_version} --hash=sha256:${${name}_${machine}}")
  file(LOCK ${folder}.lock GUARD FUNCTION)
  if(EXISTS ${folder}/pin.txt)
    file(READ ${folder}/pin.txt present)
  endif()
  if(present STREQUAL pin)
    return()
  endif()

  message(NOTICE "==> Fetching ${name} ${${name}_version} into ${folder}")
  set(scratch ${folder}.partial)
  file(REMOVE_RECURSE ${scratch})
  file(WRITE ${scratch}/new/pin.txt ${pin})
  # The libraries need no Python, so any one version's wheel will do.
  execute_process(COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps
                          --only-binary :all: --python-version 3.12
                          --platform manylinux_2_28_${machine} --platform manylinux_2_35_${machine}
                          --dest ${scratch} --requirement ${scratch}/new/pin.txt
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Cannot get ${name} with '${Python_EXECUTABLE} -m pip download'. It needs "
                        "pip, and either its index or the wheel in a folder of PIP_FIND_LINKS.")
  endif()
  file(GLOB wheel ${scratch}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${scratch})
  cmake_language(CALL lay_out_${name} ${scratch} ${scratch}/new)
  file(REMOVE_RECURSE ${folder})
  file(RENAME ${scratch}/new ${folder})
  file(REMOVE_RECURSE ${scratch})
endfunction()

function(add_runtime name)
  set(folder ${PROJECT_SOURCE_DIR}/build/${name})
  fetch_runtime(${name} ${folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/pin.txt)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea)
  file(CREATE_LINK ${folder}/lib ${PROJECT_BINARY_DIR}/lib/fovea/${name} SYMBOLIC)
  install(DIRECTORY ${folder}/lib/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/fovea/${name}
          COMPONENT ${name})
  install(DIRECTORY ${folder}/licenses/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/${name}
          COMPONENT ${name})
endfunction()

add_runtime(onnxruntime)
set(ONNXRUNTIME_INCLUDE_DIR
    ${PROJECT_SOURCE_DIR}/build/onnxruntime/include/onnxruntime/core/session)
set(ONNXRUNTIME_LIBRARY ${PROJECT_SOURCE_DIR}/build/onnxruntime/lib/libonnxruntime.so.1)
if(FOVEA_OPENVINO)
  add_runtime(openvino)
  set(OPENVINO_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/build/openvino/include)
  file(GLOB OPENVINO_LIBRARY RELATIVE ${PROJECT_BINARY_DIR}/lib/fovea
       ${PROJECT_BINARY_DIR}/lib/fovea/openvino/libopenvino_c.so*)
endif()
