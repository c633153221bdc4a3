component(store LINKS formats USES SQLite::SQLite3 HEADERS plain_headers)
