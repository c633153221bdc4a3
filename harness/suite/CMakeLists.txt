component(suite LINKS results USES re2::re2 ${yaml_library})
