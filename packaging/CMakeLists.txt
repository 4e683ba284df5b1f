include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS recordfs recordfs-sample)
install(FILES completion/recordfs.bash DESTINATION ${data}/bash-completion/completions
        RENAME recordfs)
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY ../docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES recordfs@.service DESTINATION lib/systemd/system)

# Debian's zsh looks in vendor-completions under /usr, and in site-functions under /usr/local.
install(FILES completion/_recordfs DESTINATION ${data}/zsh/vendor-completions)
install(FILES completion/_recordfs DESTINATION ${data}/zsh/site-functions)

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/man man/*.[17])
foreach(page ${pages})
  string(REGEX MATCH "[0-9]$" section ${page})
  set(packed ${CMAKE_CURRENT_BINARY_DIR}/${page}.gz)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS man/${page})
  file(ARCHIVE_CREATE OUTPUT ${packed} PATHS ${CMAKE_CURRENT_SOURCE_DIR}/man/${page} FORMAT raw
       COMPRESSION GZip)
  install(FILES ${packed} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The recordfs contributors")
set(CPACK_PACKAGE_DESCRIPTION
    "Shows each record, feature and batch of plain or compressed TFRecord shards\nas a file, with no TensorFlow and no second copy of the data.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION otherosfs)
set(CPACK_DEBIAN_PACKAGE_DEPENDS fuse3)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, ca-certificates, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "protobuf-compiler, python3-fsspec")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
