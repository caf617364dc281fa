# Run by CPack on the staged files: what Debian's policy asks beyond an ordinary prefix.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/fovea)
file(REMOVE ${doc}/LICENSE)
file(WRITE ${doc}/copyright "Copyright 2026 the authors of Fovea.
Fovea is under the Apache License 2.0: see /usr/share/common-licenses/Apache-2.0.
The bundled runtimes are under the licences in /usr/share/doc/fovea/onnxruntime/ and, if it is
there, /usr/share/doc/fovea/openvino/.
")
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "fovea (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Fovea ${CPACK_PACKAGE_VERSION}.

 -- ${CPACK_PACKAGE_CONTACT}  ${now}
")
execute_process(COMMAND gzip -9n ${share}/man/man1/fovea.1 ${doc}/changelog
                COMMAND_ERROR_IS_FATAL ANY)

# The units name /usr/bin/fovea, so no other prefix gets them.
set(deploy ${CMAKE_CURRENT_LIST_DIR}/../../deploy)
set(lib ${CPACK_TEMPORARY_DIRECTORY}/usr/lib)
foreach(unit fovea-serve.service fovea@.service)
  configure_file(${deploy}/${unit} ${lib}/systemd/system/${unit} COPYONLY NO_SOURCE_PERMISSIONS)
endforeach()
configure_file(${deploy}/fovea.sysusers ${lib}/sysusers.d/fovea.conf COPYONLY NO_SOURCE_PERMISSIONS)

# CPack strips only what was built here, and leaves the compiler's notes.
file(GLOB_RECURSE libraries ${CPACK_TEMPORARY_DIRECTORY}/usr/lib/*.so
     ${CPACK_TEMPORARY_DIRECTORY}/usr/lib/*.so.*)
list(FILTER libraries EXCLUDE REGEX /fovea/openvino/) # strip corrupts what patchelf has edited
execute_process(COMMAND strip --strip-unneeded --remove-section=.comment ${libraries}
                        ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/fovea COMMAND_ERROR_IS_FATAL ANY)
