# CMake 4 renamed the target.
set(sqlite_library $<IF:$<TARGET_EXISTS:SQLite3::SQLite3>,SQLite3::SQLite3,SQLite::SQLite3>)
component(store LINKS formats USES ${sqlite_library} HEADERS plain_headers)
