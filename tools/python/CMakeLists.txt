# The package lies in python/ as `pip install --target` would leave it, with the program in bin/.
set(target ${PROJECT_BINARY_DIR}/python)
set(metadata ${target}/recordfs-${PROJECT_VERSION}.dist-info)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} recordfs/*.py recordfs/py.typed)
foreach(file ${files})
  configure_file(${file} ${target}/${file} @ONLY)
endforeach()
configure_file(METADATA ${metadata}/METADATA @ONLY)
configure_file(entry_points.txt ${metadata}/entry_points.txt COPYONLY)
file(MAKE_DIRECTORY ${target}/bin)
file(CREATE_LINK ../../recordfs ${target}/bin/recordfs SYMBOLIC)

install(DIRECTORY ${target}/recordfs ${metadata} DESTINATION lib/python3/dist-packages
        PATTERN __pycache__ EXCLUDE)
