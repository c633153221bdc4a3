component(runner LINKS accuracy protocol suite HEADERS plain_headers)
