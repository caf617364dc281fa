# The engines' runtimes. Every build gets the same ones, from their makers' wheels, into build/.
# They are loaded at run time from lib/fovea/NAME/, and are installed there too.
find_program(Python_EXECUTABLE python3 REQUIRED)
set(FOVEA_ONNXRUNTIME_HEADERS "" CACHE PATH "A folder with onnxruntime_c_api.h, of 1.20 or later")
set(headers_version 1.24.2)
set(headers_sha256 43725474ba5663642e17684717946693850e2005efbd724ac72da278fead25e6)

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

# The wheel has none. They are the same for every processor, and drive any later runtime.
function(fetch_onnxruntime_headers scratch result)
  find_program(conda NAMES micromamba mamba conda NO_CACHE)
  if(FOVEA_ONNXRUNTIME_HEADERS)
    set(headers ${FOVEA_ONNXRUNTIME_HEADERS})
  elseif(conda)
    execute_process(COMMAND ${conda} create --yes --quiet --no-deps --prefix ${scratch}
                            --override-channels --channel conda-forge
                            onnxruntime-cpp=${headers_version}=*cpu)
    set(headers ${scratch}/include/onnxruntime/core/session)
  else()
    set(name onnxruntime-linux-x64-${headers_version})
    file(DOWNLOAD
         https://github.com/microsoft/onnxruntime/releases/download/v${headers_version}/${name}.tgz
         ${scratch}/${name}.tgz TLS_VERIFY ON INACTIVITY_TIMEOUT 120 STATUS ignored)
    file(SHA256 ${scratch}/${name}.tgz found)
    if(found STREQUAL headers_sha256)
      file(ARCHIVE_EXTRACT INPUT ${scratch}/${name}.tgz DESTINATION ${scratch})
    endif()
    set(headers ${scratch}/${name}/include)
  endif()
  if(NOT EXISTS ${headers}/onnxruntime_c_api.h)
    message(FATAL_ERROR "Cannot get ONNX Runtime's headers. They come from conda-forge if there is "
                        "a conda client, and else from GitHub. Or name a folder that has "
                        "onnxruntime_c_api.h with -DFOVEA_ONNXRUNTIME_HEADERS=FOLDER.")
  endif()
  set(${result} ${headers} PARENT_SCOPE)
endfunction()

# Each fills lib/, include/ and licenses/ of `folder`, from a wheel that is unpacked in `scratch`.
function(lay_out_onnxruntime scratch folder)
  set(wheel ${scratch}/onnxruntime)
  copy_matching(${folder}/lib ${wheel}/capi/libonnxruntime_providers_shared.so)
  file(RENAME ${wheel}/capi/libonnxruntime.so.${onnxruntime_version}
       ${folder}/lib/libonnxruntime.so.1)
  copy_matching(${folder}/licenses ${wheel}/LICENSE ${wheel}/ThirdPartyNotices.txt)
  fetch_onnxruntime_headers(${scratch}/headers headers)
  copy_matching(${folder}/include ${headers}/onnxruntime_*.h)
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
set(ONNXRUNTIME_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/build/onnxruntime/include)
set(ONNXRUNTIME_LIBRARY ${PROJECT_SOURCE_DIR}/build/onnxruntime/lib/libonnxruntime.so.1)
if(FOVEA_OPENVINO)
  add_runtime(openvino)
  set(OPENVINO_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/build/openvino/include)
  file(GLOB OPENVINO_LIBRARY RELATIVE ${PROJECT_BINARY_DIR}/lib/fovea
       ${PROJECT_BINARY_DIR}/lib/fovea/openvino/libopenvino_c.so*)
endif()
