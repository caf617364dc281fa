# The engines' runtimes. Every build gets the same ones, from their makers' wheels, into build/.
# They are loaded at run time from lib/fovea/NAME/, and are installed there too.
include(${CMAKE_CURRENT_LIST_DIR}/wheels.cmake)
set(FOVEA_ONNXRUNTIME_HEADERS "" CACHE PATH "A folder with onnxruntime_c_api.h, of 1.20 or later")
set(headers_version 1.24.2)
set(headers_sha256 43725474ba5663642e17684717946693850e2005efbd724ac72da278fead25e6)

# The wheel has none. Those for x86-64 serve every processor, and drive any later runtime.
function(fetch_onnxruntime_headers scratch result)
  find_program(conda NAMES micromamba mamba conda NO_CACHE)
  if(FOVEA_ONNXRUNTIME_HEADERS)
    set(headers ${FOVEA_ONNXRUNTIME_HEADERS})
  elseif(conda)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env CONDA_SUBDIR=linux-64
                            ${conda} create --yes --quiet --no-deps --prefix ${scratch}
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

# Each fills lib/, include/ and licenses/ of `folder`, from wheels that are unpacked in `scratch`.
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

function(lay_out_onnxruntime-gpu scratch folder)
  copy_matching(${folder}/lib/capi ${scratch}/onnxruntime/capi/libonnxruntime*)
  copy_matching(${folder}/licenses ${scratch}/onnxruntime/LICENSE
                ${scratch}/onnxruntime/ThirdPartyNotices.txt)
endfunction()

# The wheels' own folders stay, since cuDNN finds cuBLAS by a run path.
function(lay_out_nvidia scratch folder)
  set(wheels ${scratch}/nvidia)
  file(GLOB unused ${wheels}/cu13/lib/*.a ${wheels}/cu13/lib/*.alt.* ${wheels}/cu13/lib/libnvblas*)
  file(REMOVE ${unused})
  foreach(part cu13 cudnn)
    file(MAKE_DIRECTORY ${folder}/lib/${part})
    file(RENAME ${wheels}/${part}/lib ${folder}/lib/${part}/lib)
  endforeach()
  copy_matching(${folder}/licenses/cuda ${scratch}/nvidia_cuda_runtime-*/licenses/*)
  copy_matching(${folder}/licenses/cudnn ${scratch}/nvidia_cudnn*/licenses/*)
endfunction()

# Makes build/NAME/lib appear as lib/fovea/PLACE. `severity` is fetch_wheels()'s.
function(add_runtime name place component severity)
  fetch_wheels(${name} ${severity})
  if(NOT ${name}_fetched)
    return()
  endif()
  set(folder ${PROJECT_SOURCE_DIR}/build/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/pin.txt)
  set(link ${PROJECT_BINARY_DIR}/lib/fovea/${place})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${folder}/lib ${link} SYMBOLIC)
  install(DIRECTORY ${folder}/lib/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/fovea/${place}
          COMPONENT ${component})
  install(DIRECTORY ${folder}/licenses/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/${name}
          COMPONENT ${component})
endfunction()

add_runtime(onnxruntime onnxruntime onnxruntime FATAL_ERROR)
set(ONNXRUNTIME_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/build/onnxruntime/include)
set(ONNXRUNTIME_LIBRARY ${PROJECT_SOURCE_DIR}/build/onnxruntime/lib/libonnxruntime.so.1)
if(FOVEA_OPENVINO)
  add_runtime(openvino openvino openvino FATAL_ERROR)
  set(OPENVINO_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/build/openvino/include)
  file(GLOB OPENVINO_LIBRARY RELATIVE ${PROJECT_BINARY_DIR}/lib/fovea
       ${PROJECT_BINARY_DIR}/lib/fovea/openvino/libopenvino_c.so*)
endif()

file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/lib/fovea/gpu-runtime)
if(FOVEA_HAS_CUDA AND FOVEA_FETCHES_CUDA)
  add_runtime(onnxruntime-gpu gpu-runtime/onnxruntime gpu-runtime ${cuda_severity})
  # A wheel leaves these to its extra `cuda`, so that PyTorch and Fovea load one copy.
  if(NOT SKBUILD)
    add_runtime(nvidia gpu-runtime/nvidia gpu-runtime ${cuda_severity})
  endif()
endif()
