component(doctor LINKS runner HEADERS plain_headers)
