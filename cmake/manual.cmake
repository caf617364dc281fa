# The manual, the man page and shell completion.
set(FOVEA_ZSH_FUNCTIONS ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
    CACHE STRING "Where zsh looks for completion, below the prefix")

install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT manual)
install(DIRECTORY docs samples TYPE DOC COMPONENT manual
        PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES cmake/package/fovea.bash RENAME fovea COMPONENT manual
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES cmake/package/fovea.zsh RENAME _fovea COMPONENT manual
        DESTINATION ${FOVEA_ZSH_FUNCTIONS})
install(FILES cmake/package/fovea.fish COMPONENT manual
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# The page is made by running the command.
if(NOT CMAKE_CROSSCOMPILING)
  set(sources ${PROJECT_SOURCE_DIR}/cmake/package)
  add_custom_command(OUTPUT fovea.1 VERBATIM
                     COMMAND ${sources}/man_page.sh $<TARGET_FILE:fovea_command> fovea.1
                     DEPENDS fovea_command ${sources}/man_page.sh ${sources}/fovea.1.in)
  add_custom_target(man_page ALL DEPENDS fovea.1)
  add_dependencies(installable man_page)
  install(FILES ${PROJECT_BINARY_DIR}/fovea.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT manual)
endif()
