component(results LINKS base stats HEADERS plain_headers)
