# The Spark Connect server, the web page, the shared library and the executable.
find_package(Python REQUIRED COMPONENTS Interpreter)
find_program(PROTOC protoc)
find_program(PROTOC_GEN_C protoc-gen-c)
if(NOT PROTOC OR NOT PROTOC_GEN_C)
  stop_for_missing(protobuf-c-compiler)
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/protocol.pb-c.c ${generated}/protocol.pb-c.h
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/cmake/generate_protocol.py ${PROTOC} ${generated}
  DEPENDS cmake/generate_protocol.py python/firesteel/launcher_protocol.py
  COMMENT "Generating the Spark Connect protocol")
# It is nearly all tables, which gain nothing from the optimizer.
set_source_files_properties(${generated}/protocol.pb-c.c PROPERTIES COMPILE_OPTIONS "-w;-O0;-ffunction-sections")

file(GLOB page_files CONFIGURE_DEPENDS src/ui/page/*)
add_custom_command(
  OUTPUT ${generated}/page_text.c
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/cmake/embed_page.py ${PROJECT_SOURCE_DIR}/src/ui/page
    ${generated}/page_text.c
  DEPENDS cmake/embed_page.py ${page_files}
  COMMENT "Embedding the web page")

file(GLOB server_sources CONFIGURE_DEPENDS src/api/*.c src/connect/*.c src/ui/*.c src/cli/*.c)
list(FILTER server_sources EXCLUDE REGEX "/main\\.c$")
add_library(server STATIC ${server_sources} ${generated}/protocol.pb-c.c ${generated}/page_text.c)
target_include_directories(server SYSTEM PUBLIC ${generated})
target_link_libraries(server PUBLIC engine PRIVATE warnings)
link_modules(server PUBLIC libnghttp2 libprotobuf-c libedit libssl)
include_module(server PUBLIC libmicrohttpd)

add_library(firesteel_library SHARED $<TARGET_OBJECTS:server>)
set_target_properties(firesteel_library PROPERTIES OUTPUT_NAME firesteel LINKER_LANGUAGE CXX)
target_link_libraries(firesteel_library PRIVATE server)
target_link_options(firesteel_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)

add_executable(firesteel src/cli/main.c)
target_include_directories(firesteel PRIVATE src)
target_link_libraries(firesteel PRIVATE firesteel_library warnings)

# The wheel carries the client that the protocol came from, in a folder of its own.
if(SKBUILD)
  set_target_properties(firesteel firesteel_library PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS firesteel firesteel_library DESTINATION firesteel/native)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import importlib.metadata as m; print(m.distribution('pyspark-client').locate_file(''))"
    OUTPUT_VARIABLE site_packages OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB client_licences ${site_packages}/pyspark_client-*.dist-info/licenses/*)
  install(DIRECTORY ${site_packages}/pyspark DESTINATION firesteel/client PATTERN __pycache__ EXCLUDE)
  install(FILES ${client_licences} DESTINATION firesteel/client)
else()
  include(GNUInstallDirs)
  file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  set_target_properties(firesteel PROPERTIES INSTALL_RPATH $ORIGIN/${libraries_from_programs})
  configure_file(cmake/firesteel.pc.in firesteel.pc @ONLY)
  install(TARGETS firesteel firesteel_library)
  install(FILES src/api/firesteel.h TYPE INCLUDE)
  install(FILES ${PROJECT_BINARY_DIR}/firesteel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
