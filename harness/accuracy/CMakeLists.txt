component(accuracy LINKS formats HEADERS plain_headers)
