component(telemetry LINKS results HEADERS plain_headers)
