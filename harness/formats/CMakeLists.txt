component(formats LINKS results USES LibCSV::LibCSV HEADERS plain_headers)
