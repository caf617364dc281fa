# Checks what the emulated MODULE says when told to fail, and what it counts, by running CHECK on it.
cmake_minimum_required(VERSION 3.22)

function(expect failure expected_status words)
  set(ENV{FOVEA_EMULATOR_FAIL} ${failure})
  execute_process(COMMAND ${CHECK} ${MODULE} 10 2 narrow
                  RESULT_VARIABLE status OUTPUT_VARIABLE output)
  if(NOT status EQUAL expected_status OR NOT output MATCHES "${words}")
    message(SEND_ERROR "failing '${failure}' gave ${status} without '${words}':\n${output}")
  endif()
endfunction()

expect(no-driver 77 "SKIPPED.*no NVIDIA driver")
expect(old-driver 77 "driver is for CUDA 11.4.*update the driver")
expect(code 1 "no code .* -DFOVEA_CUDA_ARCHITECTURES=75")
expect(allocate 1 "cuda:1 is out of memory")
expect(launch 1 "could not launch narrow.*seed 10\n")

set(ENV{FOVEA_EMULATOR_REPORT} ${CMAKE_CURRENT_BINARY_DIR}/emulator-report.json)
file(REMOVE $ENV{FOVEA_EMULATOR_REPORT})
expect(nothing 0 "\\(emulated\\).*1 passed")
file(READ $ENV{FOVEA_EMULATOR_REPORT} report)

# Each of the ten cases has two buffers that go up and come down, through pinned ones that are reused.
string(JSON bytes GET ${report} upload_bytes)
set(names uploads downloads download_bytes copies launches allocations releases pinned_allocations)
set(counts 20 20 ${bytes} 0 10 20 20 3)
foreach(name count IN ZIP_LISTS names counts)
  string(JSON counted GET ${report} ${name})
  if(NOT counted EQUAL count OR bytes EQUAL 0)
    message(SEND_ERROR "expected ${count} ${name} in ${report}")
  endif()
endforeach()
