# Acts on FOVEA_CUDA. If the module is to be built, and there is an nvcc that works here, this
# enables the CUDA language and sets FOVEA_HAS_CUDA. FOVEA_FETCHES_CUDA says that the build is for a
# machine with a GPU, and so gets what it lacks.
include(${CMAKE_CURRENT_LIST_DIR}/wheels.cmake)
set(FOVEA_CUDA_ARCHITECTURES 75 80 86 87 89 90 100 120
    CACHE STRING "The GPUs to compile for, oldest first; newer ones run the oldest's PTX")
set(cuda_major 13) # of the pinned wheels

# The latest major version of CUDA that the driver runs, or 0 with no driver. The loader is asked,
# since containers and WSL keep the driver in folders of their own.
function(find_driver result)
  execute_process(COMMAND ${Python_EXECUTABLE} -c [[
import ctypes
version = ctypes.c_int()
ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
print(version.value // 1000, end="")
]] OUTPUT_VARIABLE major RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(major 0)
  endif()
  set(${result} ${major} PARENT_SCOPE)
endfunction()

# Why this nvcc is of no use, or nothing. enable_language() would end the whole configuration.
function(try_nvcc nvcc result)
  set(${result} "" PARENT_SCOPE)
  if(CMAKE_CUDA_COMPILER_WORKS OR FOVEA_NVCC_WORKS STREQUAL nvcc)
    return()
  endif()
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/probe.cu)
  file(WRITE ${probe} "#include <mutex>\n__global__ void probe() {}\nint main() {}\n")
  set(host_compiler ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX})
  list(TRANSFORM host_compiler PREPEND -ccbin=)
  execute_process(COMMAND ${nvcc} ${host_compiler} -std=c++17 ${probe} -o ${probe}.out
                  RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(failed)
    set(${result} "${nvcc} does not work here. CUDAHOSTCXX can name another host compiler.\n${output}"
        PARENT_SCOPE)
  else()
    set(FOVEA_NVCC_WORKS ${nvcc} CACHE INTERNAL "")
  endif()
endfunction()

function(lay_out_nvcc scratch folder)
  foreach(part bin include lib nvvm)
    file(RENAME ${scratch}/nvidia/cu${cuda_major}/${part} ${folder}/${part})
  endforeach()
  file(CREATE_LINK lib ${folder}/lib64 SYMBOLIC) # where nvcc.profile looks
endfunction()

# The one that the user named; or the machine's own, if it goes with the GPU runtime; or NVIDIA's
# wheels.
function(choose_nvcc result)
  set(named ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
  find_program(nvcc NAMES ${named} nvcc PATHS /usr/local/cuda/bin NO_CACHE)
  set(${result} ${nvcc} PARENT_SCOPE)
  if(named OR NOT FOVEA_FETCHES_CUDA)
    return()
  endif()
  if(nvcc)
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE version ERROR_QUIET)
    if(version MATCHES "release ${cuda_major}\\.")
      try_nvcc(${nvcc} complaint)
      if(NOT complaint)
        return()
      endif()
    endif()
  endif()
  fetch_wheels(nvcc ${cuda_severity})
  if(nvcc_fetched)
    set(${result} ${PROJECT_SOURCE_DIR}/build/nvcc/bin/nvcc PARENT_SCOPE)
  endif()
endfunction()

string(TOUPPER "${FOVEA_CUDA}" cuda_mode)
find_driver(driver)
if(cuda_mode STREQUAL "FULL")
  set(FOVEA_FETCHES_CUDA ON)
  set(cuda_severity FATAL_ERROR)
else()
  # A build that nobody asked to be for a GPU still serves on the CPU.
  set(cuda_severity WARNING)
  if(driver GREATER_EQUAL cuda_major)
    set(FOVEA_FETCHES_CUDA ON)
  elseif(driver)
    message(WARNING "This NVIDIA driver runs CUDA ${driver}, and the GPU runtime needs CUDA "
                    "${cuda_major}, so models will run on the CPU. Install driver 580 or later, "
                    "and build again.")
  elseif(cuda_mode STREQUAL "AUTO")
    message(STATUS "There is no NVIDIA driver, so the CUDA module is left out")
    return()
  endif()
endif()

choose_nvcc(nvcc)
if(NOT nvcc)
  message(STATUS "No nvcc was found, so the CUDA module is left out")
  return()
endif()

execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
set(architectures)
foreach(architecture ${FOVEA_CUDA_ARCHITECTURES})
  if(known MATCHES "sm_${architecture}\n")
    list(APPEND architectures ${architecture})
  endif()
endforeach()
if(architectures)
  try_nvcc(${nvcc} complaint)
else()
  list(JOIN FOVEA_CUDA_ARCHITECTURES ", " wanted)
  set(complaint "${nvcc} knows none of the architectures ${wanted}.")
endif()
if(complaint)
  message(${cuda_severity} "The CUDA module cannot be built: ${complaint}")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${nvcc})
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
       " -arch=compute_${oldest} -code=${codes},compute_${oldest} --fmad=false")
# Another nvcc may spill a register, which is no reason to deny a user the GPU.
if(FOVEA_WERROR)
  string(APPEND CMAKE_CUDA_FLAGS " -Xptxas=-warn-spills,-Werror")
endif()
string(APPEND CMAKE_CUDA_FLAGS " -Xcompiler=-Wall,-Wextra,-ffp-contract=off")
if(FOVEA_WERROR)
  string(APPEND CMAKE_CUDA_FLAGS " -Werror=all-warnings")
endif()
