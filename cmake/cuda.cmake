# Enables the CUDA language, and sets FOVEA_HAS_CUDA, if there is an nvcc that works here.
set(FOVEA_CUDA_ARCHITECTURES 75 80 86 89 90
    CACHE STRING "The GPUs to compile for, oldest first; newer ones run the oldest's PTX")

find_program(FOVEA_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
if(NOT FOVEA_NVCC)
  message(STATUS "No nvcc was found, so the CUDA module is left out")
  return()
endif()

execute_process(COMMAND ${FOVEA_NVCC} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
set(architectures)
foreach(architecture ${FOVEA_CUDA_ARCHITECTURES})
  if(known MATCHES "sm_${architecture}\n")
    list(APPEND architectures ${architecture})
  endif()
endforeach()
if(NOT architectures)
  message(WARNING "${FOVEA_NVCC} knows none of the architectures ${FOVEA_CUDA_ARCHITECTURES}, so "
                  "the CUDA module is left out")
  return()
endif()

# enable_language() would end the whole configuration if nvcc refused the host's compiler.
if(NOT CMAKE_CUDA_COMPILER_WORKS AND NOT FOVEA_NVCC_WORKS STREQUAL FOVEA_NVCC)
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/probe.cu)
  file(WRITE ${probe} "#include <mutex>\n__global__ void probe() {}\nint main() {}\n")
  set(host_compiler ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX})
  list(TRANSFORM host_compiler PREPEND -ccbin=)
  execute_process(COMMAND ${FOVEA_NVCC} ${host_compiler} -std=c++17 ${probe} -o ${probe}.out
                  RESULT_VARIABLE failed OUTPUT_VARIABLE complaint ERROR_VARIABLE complaint)
  if(failed)
    message(WARNING "${FOVEA_NVCC} does not work here, so the CUDA module is left out. CUDAHOSTCXX "
                    "can name another host compiler.\n${complaint}")
    return()
  endif()
  set(FOVEA_NVCC_WORKS ${FOVEA_NVCC} CACHE INTERNAL "")
endif()

set(CMAKE_CUDA_COMPILER ${FOVEA_NVCC})
set(CMAKE_CUDA_ARCHITECTURES OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
set(FOVEA_HAS_CUDA ON)

# The kernels use nothing that the oldest lacks, so its PTX serves all, and is compiled just once.
list(GET architectures 0 oldest)
list(TRANSFORM architectures PREPEND sm_)
list(JOIN architectures , codes)
string(APPEND CMAKE_CUDA_FLAGS
       " -arch=compute_${oldest} -code=${codes},compute_${oldest} --fmad=false"
       " -Xptxas=-warn-spills,-Werror -Xcompiler=-Wall,-Wextra,-ffp-contract=off")
if(FOVEA_WERROR)
  string(APPEND CMAKE_CUDA_FLAGS " -Werror=all-warnings")
endif()
