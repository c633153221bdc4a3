component(runner LINKS accuracy protocol suite telemetry HEADERS plain_headers)
