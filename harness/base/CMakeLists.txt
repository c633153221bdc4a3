component(base USES xxHash::xxHash HEADERS plain_headers)
