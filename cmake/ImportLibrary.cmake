include(FindPackageHandleStandardArgs)

# The body of a find module for one header and one library. Defines <package>::<package>.
macro(import_library package)
  cmake_parse_arguments(wanted "" "HEADER;LIBRARY" "" ${ARGN})
  find_path(${package}_INCLUDE_DIR ${wanted_HEADER})
  find_library(${package}_LIBRARY ${wanted_LIBRARY})
  find_package_handle_standard_args(${package} REQUIRED_VARS ${package}_LIBRARY ${package}_INCLUDE_DIR)
  if(${package}_FOUND AND NOT TARGET ${package}::${package})
    add_library(${package}::${package} UNKNOWN IMPORTED)
    set_target_properties(${package}::${package} PROPERTIES
      IMPORTED_LOCATION "${${package}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${${package}_INCLUDE_DIR}")
  endif()
endmacro()
