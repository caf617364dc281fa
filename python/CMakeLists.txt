# The package is plain Python over libfovea. All that is built for it is the binding, which it
# loads from beside the library. In a wheel, pyproject.toml puts an install prefix inside it.

# The first `python3` on the path is often not the one that the system's python3-cffi is for.
foreach(python ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/build/venv/bin/python /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import cffi" RESULT_VARIABLE missing ERROR_QUIET)
  if(NOT missing)
    set(generator ${python} ${CMAKE_CURRENT_SOURCE_DIR}/generate_binding.py)
    break()
  endif()
endforeach()

set(binding ${PROJECT_BINARY_DIR}/lib/fovea/python/binding.py)
if(NOT generator)
  if(SKBUILD)
    message(FATAL_ERROR "${Python_EXECUTABLE} has no cffi, which generates the Python binding")
  endif()
  message(STATUS "No Python has cffi, so the Python package will not work over this build")
  file(REMOVE ${binding})
  return()
endif()

set(include ${PROJECT_SOURCE_DIR}/core/include)
file(GLOB headers CONFIGURE_DEPENDS ${include}/*/*.h)
add_custom_command(OUTPUT ${binding}
                   COMMAND ${generator} ${CMAKE_C_COMPILER} ${include} ${binding}
                   DEPENDS generate_binding.py ${headers}
                   COMMENT "Generating the Python binding" VERBATIM)
add_custom_target(python_binding DEPENDS ${binding})
# A binding that is older than the library would read its structs wrongly.
add_dependencies(fovea python_binding)

set(destination ${CMAKE_INSTALL_LIBDIR}/fovea/python)
install(FILES ${binding} DESTINATION ${destination} COMPONENT runtime)
if(SKBUILD)
  # A wheel holds no links, so the library's one file has the name that the loader asks for.
  set_property(TARGET fovea PROPERTY VERSION)
else()
  # The library imports the package from there, for a pipeline that has steps in Python.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea/python)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fovea ${PROJECT_BINARY_DIR}/lib/fovea/python/fovea
       SYMBOLIC)
  install(DIRECTORY fovea StreamManagerApi MxpiDataType_pb2 MxpiOSDType_pb2
          DESTINATION ${destination} COMPONENT runtime PATTERN __pycache__ EXCLUDE)
endif()
