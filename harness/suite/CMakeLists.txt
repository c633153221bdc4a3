# yaml-cpp 0.8 moved its target into a namespace.
component(suite LINKS results USES $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
