component(base USES xxHash::xxHash ${CMAKE_DL_LIBS} HEADERS plain_headers)
