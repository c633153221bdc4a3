component(models USES io protocol HEADERS torch_headers)
target_link_libraries(models PUBLIC LibTorch::LibTorch)
# These have an Attention, Mlp or Block of their own.
set_source_files_properties(gpt2.cpp gpt_oss.cpp whisper.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
