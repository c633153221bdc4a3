# Not every distribution ships xxHash's CMake file. Defines xxHash::xxHash.
include(ImportLibrary)
import_library(xxHash HEADER xxhash.h LIBRARY xxhash)
