include(GNUInstallDirs)
set(generated ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS jitinject)
if(TARGET jitinject_agent)
  # Users type its path, so that is the same on all machines.
  install(TARGETS jitinject_agent LIBRARY DESTINATION lib/jitinject)
endif()
install(FILES ${generated}/jitinject.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/jitinject.bash RENAME jitinject
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh searches one folder under /usr, and the other under /usr/local.
install(FILES ${generated}/_jitinject DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${generated}/_jitinject DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

# The link named perf has a folder to itself, which users put first on PATH if they want it.
set(link_folder ${CMAKE_INSTALL_LIBEXECDIR}/jitinject)
file(RELATIVE_PATH link_target ${CMAKE_INSTALL_FULL_LIBEXECDIR}/jitinject
     ${CMAKE_INSTALL_FULL_BINDIR}/jitinject)
file(CREATE_LINK ${link_target} ${generated}/perf SYMBOLIC)
install(FILES ${generated}/perf DESTINATION ${link_folder})

if(JITINJECT_STATIC_LIBRARIES)
  install(DIRECTORY ${JITINJECT_STATIC_LIBRARIES}/licenses TYPE DOC)
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

set(CPACK_PACKAGE_CONTACT "The jitinject maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS linux-perf)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A fast replacement for perf inject --jit.")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
