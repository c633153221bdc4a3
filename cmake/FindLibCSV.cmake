# libcsv ships no CMake or pkg-config file. Defines LibCSV::LibCSV.
include(ImportLibrary)
import_library(LibCSV HEADER csv.h LIBRARY csv)
