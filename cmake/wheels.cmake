# Fetching libraries and compilers from their makers' wheels, into build/.
include_guard()
include(${CMAKE_CURRENT_LIST_DIR}/pins.cmake)
find_program(Python_EXECUTABLE python3 REQUIRED)

# Copies what the globs match.
function(copy_matching folder)
  file(GLOB paths ${ARGN})
  file(COPY ${paths} DESTINATION ${folder})
endfunction()

# Replaces build/NAME, unless that is from the pinned wheels. They are unpacked together, and
# lay_out_NAME(unpacked folder) fills the folder. `severity` is message()'s, for a failed download,
# after which NAME_fetched is false.
function(fetch_wheels name severity)
  set(folder ${PROJECT_SOURCE_DIR}/build/${name})
  set(machine ${CMAKE_SYSTEM_PROCESSOR})
  if(NOT ${name}_pins)
    message(FATAL_ERROR "There is no ${name} for ${machine}; Fovea builds for x86_64 and aarch64")
  endif()
  list(JOIN ${name}_pins \n pins)
  set(${name}_fetched ON PARENT_SCOPE)
  file(LOCK ${folder}.lock GUARD FUNCTION)
  if(EXISTS ${folder}/pin.txt)
    file(READ ${folder}/pin.txt present)
  endif()
  if(present STREQUAL pins)
    return()
  endif()

  string(REGEX REPLACE " --hash[^;]*" "" packages "${${name}_pins}")
  list(JOIN packages ", " packages)
  message(NOTICE "==> Fetching ${packages} into ${folder}")
  set(scratch ${folder}.partial)
  file(REMOVE_RECURSE ${scratch})
  file(WRITE ${scratch}/new/pin.txt ${pins})
  set(platforms 2010 2014 _2_27 _2_28 _2_34 _2_35)
  list(TRANSFORM platforms REPLACE ".+" "--platform=manylinux\\0_${machine}")
  # The libraries need no Python, so any one version's wheel will do.
  execute_process(COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps
                          --only-binary :all: --python-version 3.12 ${platforms}
                          --dest ${scratch} --requirement ${scratch}/new/pin.txt
                  RESULT_VARIABLE failed)
  if(failed)
    file(REMOVE_RECURSE ${scratch})
    set(${name}_fetched OFF PARENT_SCOPE)
    message(${severity} "Cannot get ${name} with '${Python_EXECUTABLE} -m pip download'. It needs "
                        "pip, and either its index or the wheels in a folder of PIP_FIND_LINKS.")
    return()
  endif()
  file(GLOB wheels ${scratch}/*.whl)
  foreach(wheel ${wheels})
    file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${scratch})
    file(REMOVE ${wheel})
  endforeach()
  cmake_language(CALL lay_out_${name} ${scratch} ${scratch}/new)
  file(REMOVE_RECURSE ${folder})
  file(RENAME ${scratch}/new ${folder})
  file(REMOVE_RECURSE ${scratch})
endfunction()
