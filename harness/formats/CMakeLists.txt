component(formats LINKS results USES Boost::headers HEADERS plain_headers)
