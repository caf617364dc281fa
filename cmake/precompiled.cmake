# Most source files are short, and half of their time in the compiler goes to the same few headers.
# Precompiling those hides a missing #include, so it is for builds that are thrown away: pip's, and
# those under a sanitizer. The latter also show that pip's still works.
function(precompile_headers target)
  target_precompile_headers(${target} PRIVATE
                            <fovea/plugin.h> <glib.h> <math.h> <stdio.h> <string.h>)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    get_source_file_property(options ${source} DIRECTORY ${folder} COMPILE_OPTIONS)
    if(options)
      set_property(SOURCE ${source} DIRECTORY ${folder} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

if(SKBUILD OR FOVEA_SANITIZE_THREADS OR (FOVEA_SANITIZE AND NOT FOVEA_FUZZ))
  foreach(target fovea_core builtin fovea_command serve history_output)
    if(TARGET ${target})
      precompile_headers(${target})
    endif()
  endforeach()
endif()

# The command and the server leave the pixels to the library, so pip need not wait to optimise them.
if(SKBUILD)
  foreach(target fovea_command serve)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE -O1)
    endif()
  endforeach()
endif()
